//! The workbook model, its readers, recalculation and number formats.
