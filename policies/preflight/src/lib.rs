//! The preflight policy as Kubewarden loads it: waPC around [`waitknot::preflight`].

#[path = "../../guest.rs"]
mod guest;

use waitknot::preflight::validate as decide;
