//! `GhostPlayer`, which plays a ghost or a clip.
//!
//! [`node`] and [`methods`] are the class as scripts see it. The [`driver`] passes their calls, and each
//! tick, to the [`state`], which moves the playhead and decides. Whatever can run a script is a
//! [`request`], and takes the [`puppet_view`] along. To get a puppet, the view has [`puppet_settings`]
//! plan one, and asks the [`copy_signature`] whether the last will do. It matches the run to the puppet
//! in [`ghost_bindings`], and gives it its [`puppet_look`]. A clip is shown through a [`clip_view`],
//! on a copy that may have been made ahead as a [`level_standby`].
//!
//! Of the other files, `settings` copies the properties for the view, `root_pose` moves the
//! puppet's root, and `level_hider` keeps the live level out of a clip.
//!
//! A step takes one of two ways. If only the root moves and no script can hear of it, the state has
//! the view do that under the borrow. Any other step is a request.

mod clip_view;
mod copy_signature;
mod driver;
mod ghost_bindings;
mod level_hider;
mod level_standby;
mod methods;
mod node;
mod puppet_look;
mod puppet_settings;
mod puppet_view;
mod request;
mod root_pose;
mod settings;
mod state;

pub(crate) use level_standby::ComingClip;
pub(crate) use node::GhostPlayer;
