//! The wait graph as a picture.
