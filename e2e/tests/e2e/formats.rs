//! Output for other programs.
