//! The getters and setters that run for every node on every tick.
//!
//! [`RawObject`] has only the methods that are declared for its class, here and in
//! [`session_calls`]. It does not inherit: `upcast` it to reach those of a parent. To add a method,
//! give it a line in `raw_methods!`, with its hash from Godot's API file.

use std::marker::PhantomData;

use godot::classes::{
    AnimationPlayer, CanvasItem, RenderingServer, Skeleton3D, VisibleOnScreenNotifier2D,
    VisibleOnScreenNotifier3D,
};
use godot::prelude::*;
use godot::sys;

use super::method_bind::{MethodBind, argument};

/// An object of class `T` that may be freed at any time.
///
/// Make one when a node is first met, since the cast that gives a `Gd<T>` is slow. Each call then
/// finds the object by its id, which takes 4 ns, and gives `None` once it is gone. It keeps no
/// `RefCounted` alive. A setter can run a script, as gdext's can.
#[derive(Debug)]
pub(crate) struct RawObject<T> {
    id: InstanceId,
    /// A function's result, so that this is `Send` and `Sync` whatever `T` is.
    class: PhantomData<fn() -> T>,
}

impl<T> Clone for RawObject<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for RawObject<T> {}

#[allow(dead_code, reason = "each class has its getters and setters in pairs")]
impl<T: GodotClass> RawObject<T> {
    /// It asks the engine nothing, so `object` may have been freed already.
    pub fn new(object: &Gd<T>) -> Self {
        Self {
            id: object.instance_id_unchecked(),
            class: PhantomData,
        }
    }

    /// The id, whether or not the object is still alive.
    pub fn id(self) -> InstanceId {
        self.id
    }

    /// The same object as one of a parent class. It costs nothing.
    pub fn upcast<Parent: GodotClass>(self) -> RawObject<Parent>
    where
        T: Inherits<Parent>,
    {
        RawObject {
            id: self.id,
            class: PhantomData,
        }
    }

    /// The object for gdext's own methods, unless it has been freed. This is slow.
    pub fn to_gd(self) -> Option<Gd<T>> {
        Gd::try_from_instance_id(self.id).ok()
    }

    #[inline]
    pub fn is_alive(self) -> bool {
        self.pointer().is_some()
    }

    /// The object's address, unless it has been freed. It holds only until a script can run.
    #[inline]
    fn pointer(self) -> Option<sys::GDExtensionObjectPtr> {
        pointer_to(self.id)
    }
}

/// The address of the object with this id, unless it has been freed. It holds only until a script
/// can run.
#[inline]
pub(super) fn pointer_to(id: InstanceId) -> Option<sys::GDExtensionObjectPtr> {
    let id = id.to_i64().cast_unsigned();
    // SAFETY: Godot takes any id, and gives null unless its object is alive.
    let pointer = unsafe { sys::interface_fn!(object_get_instance_from_id)(id) };
    (!pointer.is_null()).then_some(pointer)
}

impl RawObject<Node> {
    /// The child at `index`, internal ones counted. `None` if there is none, which the engine logs.
    pub fn child(self, index: i64) -> Option<Self> {
        static METHOD: MethodBind = MethodBind::new("Node", "get_child", 541_253_412);
        let object = self.pointer()?;
        // SAFETY: the object is a live node, and Godot passes the node that it returns as a pointer.
        unsafe { Self::at(METHOD.call(object, &[argument(&index), argument(&true)])) }
    }

    /// `Node.get_owner()`. `None` if it has none, or has been freed.
    #[inline]
    pub fn owner(self) -> Option<Self> {
        static METHOD: MethodBind = MethodBind::new("Node", "get_owner", 3_160_264_692);
        let object = self.pointer()?;
        // SAFETY: as in `child`.
        unsafe { Self::at(METHOD.call(object, &[])) }
    }

    /// # Safety
    /// `node` must be null, or the address of a live node.
    unsafe fn at(node: sys::GDExtensionObjectPtr) -> Option<Self> {
        if node.is_null() {
            return None;
        }
        // SAFETY: the caller vouches for the node.
        let id = unsafe { sys::interface_fn!(object_get_instance_id)(node) };
        Some(Self {
            id: InstanceId::try_from_i64(id.cast_signed())?,
            class: PhantomData,
        })
    }
}

/// Casts to `T` many objects that are met only once, at a fifth of gdext's cost.
pub(crate) struct RawCast<T> {
    /// The name of `T`, made once for all casts.
    class_name: GString,
    class: PhantomData<fn() -> T>,
}

impl<T: GodotClass> RawCast<T> {
    pub fn new() -> Self {
        Self {
            class_name: T::class_id().to_gstring(),
            class: PhantomData,
        }
    }

    /// The object with this id, if it is alive and its class is or extends `T`.
    pub fn of(&self, id: InstanceId) -> Option<RawObject<T>> {
        let object = RawObject::<Object> {
            id,
            class: PhantomData,
        };
        object.is_class(&self.class_name)?.then_some(RawObject {
            id,
            class: PhantomData,
        })
    }
}

impl RawObject<CanvasItem> {
    /// `CanvasItem.get_canvas_item()`, or `None` if it has been freed.
    pub fn get_canvas_item(self) -> Option<Rid> {
        static METHOD: MethodBind = MethodBind::new("CanvasItem", "get_canvas_item", 2_944_877_500);
        let object = self.pointer()?;
        // SAFETY: the object is a live canvas item, and a `RID` is one 64-bit number.
        Some(Rid::new(unsafe { METHOD.call::<u64>(object, &[]) }))
    }
}

impl RawObject<Object> {
    /// Whichever object has or had this id.
    pub fn from_id(id: InstanceId) -> Self {
        Self {
            id,
            class: PhantomData,
        }
    }
}

/// Declares methods as Godot's API file has them, each with its hash. Integers are `i64` and floats
/// `f64`. The engine checks the hash and nothing else, so the types must be right.
macro_rules! raw_methods {
    ($($class:ident { $(fn $method:ident($($name:ident: &$kind:ty),*) -> $result:ty = $hash:literal;)* })*) => {$(
        #[allow(dead_code, reason = "each class has its getters and setters in pairs")]
        impl RawObject<$class> {$(
            #[doc = concat!("`", stringify!($class), ".", stringify!($method), "()`, or `None` if it has been freed.")]
            #[inline]
            pub fn $method(self, $($name: &$kind),*) -> Option<$result> {
                static METHOD: MethodBind =
                    MethodBind::new(stringify!($class), stringify!($method), $hash);
                let object = self.pointer()?;
                // SAFETY: the object is alive and of this class, and the signature is Godot's.
                Some(unsafe { METHOD.call(object, &[$(argument($name)),*]) })
            }
        )*}
    )*};
}

// After the macro, which it uses.
pub(crate) mod session_calls;

raw_methods! {
    Object {
        fn get(property: &StringName) -> Variant = 2_760_726_917;
        fn set(property: &StringName, value: &Variant) -> () = 3_776_071_444;
        fn is_class(class: &GString) -> bool = 3_927_539_163;
        fn get_script() -> Variant = 1_214_101_251;
        fn is_queued_for_deletion() -> bool = 36_873_697;
        fn is_blocking_signals() -> bool = 36_873_697;
        fn set_block_signals(enable: &bool) -> () = 2_586_408_642;
    }
    Node {
        fn is_inside_tree() -> bool = 36_873_697;
        fn can_process() -> bool = 36_873_697;
        fn is_processing_internal() -> bool = 36_873_697;
        fn is_physics_processing_internal() -> bool = 36_873_697;
        fn get_physics_process_delta_time() -> f64 = 1_740_695_150;
        fn get_process_delta_time() -> f64 = 1_740_695_150;
        fn get_child_count(include_internal: &bool) -> i64 = 894_402_480;
    }
    SceneTree {
        fn is_paused() -> bool = 36_873_697;
    }
    AnimationPlayer {
        fn seek(seconds: &f64, update: &bool, update_only: &bool) -> () = 1_807_872_683;
    }
    RenderingServer {
        fn canvas_item_set_draw_index(item: &Rid, index: &i64) -> () = 3_411_492_887;
    }
    CanvasItem {
        fn get_transform() -> Transform2D = 3_814_499_831;
        fn get_global_transform() -> Transform2D = 3_814_499_831;
        fn is_set_as_top_level() -> bool = 36_873_697;
        fn get_modulate() -> Color = 3_444_240_500;
        fn is_visible() -> bool = 36_873_697;
        fn is_visible_in_tree() -> bool = 36_873_697;
        fn set_visible(visible: &bool) -> () = 2_586_408_642;
    }
    Node2D {
        fn get_position() -> Vector2 = 3_341_600_327;
        fn set_position(position: &Vector2) -> () = 743_155_724;
        fn set_global_position(position: &Vector2) -> () = 743_155_724;
        fn set_scale(scale: &Vector2) -> () = 743_155_724;
        fn get_rotation() -> f64 = 1_740_695_150;
        fn set_rotation(radians: &f64) -> () = 373_806_689;
        fn get_scale() -> Vector2 = 3_341_600_327;
        fn set_transform(transform: &Transform2D) -> () = 2_761_652_528;
        fn set_global_transform(transform: &Transform2D) -> () = 2_761_652_528;
    }
    Node3D {
        fn get_transform() -> Transform3D = 3_229_777_777;
        fn set_transform(transform: &Transform3D) -> () = 2_952_846_383;
        fn get_global_transform() -> Transform3D = 3_229_777_777;
        fn set_global_transform(transform: &Transform3D) -> () = 2_952_846_383;
        fn get_position() -> Vector3 = 3_360_562_783;
        fn set_position(position: &Vector3) -> () = 3_460_891_852;
        fn set_global_position(position: &Vector3) -> () = 3_460_891_852;
        fn is_visible() -> bool = 36_873_697;
        fn is_visible_in_tree() -> bool = 36_873_697;
        fn set_visible(visible: &bool) -> () = 2_586_408_642;
    }
    VisibleOnScreenNotifier2D {
        fn is_on_screen() -> bool = 36_873_697;
    }
    VisibleOnScreenNotifier3D {
        fn is_on_screen() -> bool = 36_873_697;
    }
    Skeleton3D {
        fn get_bone_pose(bone: &i64) -> Transform3D = 1_965_739_696;
        fn get_bone_pose_position(bone: &i64) -> Vector3 = 711_720_468;
        fn set_bone_pose_position(bone: &i64, position: &Vector3) -> () = 1_530_502_735;
        fn get_bone_pose_rotation(bone: &i64) -> Quaternion = 476_865_136;
        fn set_bone_pose_rotation(bone: &i64, rotation: &Quaternion) -> () = 2_823_819_782;
        fn get_bone_pose_scale(bone: &i64) -> Vector3 = 711_720_468;
        fn set_bone_pose_scale(bone: &i64, scale: &Vector3) -> () = 1_530_502_735;
    }
}
