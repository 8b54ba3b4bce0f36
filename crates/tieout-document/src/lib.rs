//! Turns PDF, Word, slide, text and image files into text and pictures.
