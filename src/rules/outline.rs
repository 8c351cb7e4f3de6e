//! The wait graph, reduced to what a picture shows.
