//! Files as people save them, and the limits on them.
