//! Downloading a dataset from the Hugging Face Hub.
