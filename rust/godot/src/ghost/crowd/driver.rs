//! Passes calls and the tree's callbacks to a `GhostCrowd`'s state, and performs what that asks for.

use godot::classes::Engine;
use godot::prelude::*;

use super::GhostCrowd;
use super::sprite_sheet::SpriteSheet;
use super::state::CrowdRequest;
use crate::engine::lifecycle::{LifecycleEvent, LifecycleListener};
use crate::engine::misuse::misuse;
use crate::engine::requests::{Requester, perform_requests};
use crate::engine::spatial::find_node;

impl GhostCrowd {
    /// Has the sprite read before the first ghost is added, as each ghost's frames are worked out
    /// from it. Once there is a ghost, a change of `sprite_path` has no effect.
    pub(super) fn want_sprite(&mut self) {
        self.is_sprite_due = self.state.crowd.is_empty() && !self.sprite_path.is_empty();
    }

    /// Makes a change under a borrow, and then performs the requests that it left. `change` must
    /// run no script. The crowd may have been freed when this returns.
    pub(super) fn change(mut this: Gd<Self>, change: impl FnOnce(&mut Self)) {
        change(&mut this.bind_mut());
        perform_requests(&mut this);
    }
}

impl LifecycleListener for GhostCrowd {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        let node = this.clone().upcast();
        let is_step = matches!(event, LifecycleEvent::Tick(_) | LifecycleEvent::Frame(_));
        // It is tried at each step, as the first ghost may be added long after the node is ready.
        if is_step && this.bind().autoplay {
            this.bind_mut().state.autoplay_if_due();
        }
        Self::change(this, |crowd| match event {
            LifecycleEvent::EnteredTree | LifecycleEvent::Ready => {
                // Ticks and frames are both asked for in every mode: a frame redraws an
                // interpolated crowd, or one whose target has moved.
                let is_in_game = !Engine::singleton().is_editor_hint();
                crowd.state.main_loop.enter_tree(&node);
                crowd.lifecycle.follow_on_main_thread(&node);
                crowd.lifecycle.set_ticks(is_in_game);
                crowd.lifecycle.set_frames(is_in_game);
            }
            LifecycleEvent::ExitingTree => crowd.state.exit_tree(),
            LifecycleEvent::Tick(delta) => crowd.state.tick(delta, &node),
            LifecycleEvent::Frame(delta) => crowd.state.frame(delta, &node),
        });
    }
}

impl Requester for GhostCrowd {
    type Request = CrowdRequest;

    /// The sprite comes first, as the ghost that is being added needs it.
    fn next_request(&mut self) -> Option<CrowdRequest> {
        let node = self.to_gd().upcast();
        if std::mem::take(&mut self.is_sprite_due) {
            let sprite =
                find_node(&node, &self.sprite_path).and_then(|sprite| sprite.try_cast().ok());
            return Some(CrowdRequest::ReadSprite(sprite));
        }
        self.state.next_request(&node, &self.target_path)
    }

    fn perform(this: &mut Gd<Self>, request: CrowdRequest) {
        match request {
            CrowdRequest::Show(mut target, frame) => target.show(frame),
            CrowdRequest::ReadSprite(sprite) => {
                match sprite.and_then(|sprite| SpriteSheet::read(&sprite)) {
                    _ if !this.is_instance_valid() => {}
                    // Ghosts that are already there have no frames, so a script must not have added one
                    // meanwhile.
                    Some(sheet) if this.bind().state.crowd.is_empty() => {
                        let state = &mut this.bind_mut().state;
                        state.sprite = Some((sheet, Vec::new()));
                        state.has_sprite_changed = true;
                    }
                    _ => misuse(
                        &this.clone().upcast(),
                        "sprite_path leads to no Sprite2D or AnimatedSprite2D with a texture. Correct it, or clear it.",
                    ),
                }
            }
            CrowdRequest::GiveBack(loans) => loans.give_back(),
            CrowdRequest::EmitFinished => this.signals().finished().emit(),
        }
    }
}
