//! All that the grader can see in an output. An observation says what is so; [`super::policy`] says what it costs.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Observation {
    // The output as a whole.
    NoOutput,
    Untouched,
    /// An unreadable file takes the place of what the task asks for.
    UnreadableAnswer,
    /// An unreadable file may not matter, or this program may be to blame.
    UnreadableFile,
    MissingWorkbook,
    OtherDocument,
    ExtraWorkbook,
    ExtraDocument,

    // The answer in words.
    WrongAnswer,
    UnclearAnswer,

    // Sheets and what is on them.
    MissingSheet,
    /// A missing sheet, some of whose values are nowhere else.
    LostSheet,
    OtherLayout,
    OtherFormat,
    OtherChart,
    OtherPivot,
    NotCompared,
    /// The reference's own file format has no looks to compare.
    NoLooksInReference,

    // A wrong cell.
    WrongValue,
    WrongSign,
    Factor100,
    Factor1000,
    ShiftedPeriod,
    ErrorValue,
    MissingValue,
    /// A value that had to stay is changed or lost.
    Damaged,
    /// A value that had to go is still there.
    LeftIn,
    /// The reference's own formula, with a wrong input.
    Downstream,
    /// The file stores the right result for a formula that gives another.
    ClaimsTheAnswer,

    // A cell that proves nothing.
    /// A value that had to go is hidden, or on a sheet that the reference lacks.
    LeftOutOfSight,
    /// The reference edits the cell without changing its value, and the output does not.
    NotEdited,
    /// The formula is right, and the file stores another result for it.
    StoresAnotherResult,
    Rounded,
    NumberAsText,
    OtherWords,
    /// The value is not in its place, but somewhere else.
    Misplaced,
    ExtraCell,
    NotComputed,
    /// It rests on the clock or a random number.
    Volatile,
    /// The engine misses Excel's result here in the reference too.
    EngineGap,

    // A right cell.
    Pasted,
    /// Rounded no further than the reference shows.
    RoundedAsShown,

    // The reference.
    AsksForNothing,
    DamagedReference,
    /// The output differs where the reference has an error.
    AgainstAnError,
    ErrorsInReference,
    /// The reference stores a result that its formula does not give.
    StaleReference,
}
