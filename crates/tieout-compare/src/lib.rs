//! Aligns workbooks, lists their differences and grades an output against a reference.
