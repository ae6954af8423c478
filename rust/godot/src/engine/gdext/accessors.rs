//! Property accessors that take `Gd<Self>`, and so hold no borrow while a script runs.

/// Lets a property have accessors that take `Gd<Self>`.
///
/// `#[var(get = NAME)]` checks that `NAME` takes `&self`, and looks up the method to register in the
/// class's table of names. This defines each `NAME` for the check alone, and enters another method
/// under it in that table.
///
/// So `set { speed_setter => set_speed }` goes with `#[var(set = speed_setter)]` on the field, and
/// with a `#[func(gd_self)] fn set_speed`. `speed_setter` itself is never called.
macro_rules! accessors_without_borrow {
    (
        $class:ident,
        $(get { $($getter:ident => $get:ident),* })?
        $(set { $($setter:ident => $set:ident),* })?
    ) => {
        impl $class {
            $($(fn $getter<T: Default>(&self) -> T { T::default() })*)?
            $($(fn $setter<T>(&self, _: T) {})*)?
        }

        pastey::paste! {
            #[allow(non_upper_case_globals, reason = "gdext looks them up by the accessor's name")]
            impl [<__godot_ $class _Funcs>] {
                $($(const $getter: &str = Self::$get;)*)?
                $($(const $setter: &str = Self::$set;)*)?
            }
        }
    };
}
pub(crate) use accessors_without_borrow;
