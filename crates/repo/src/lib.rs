//! Finds who names the images of a source tree.
