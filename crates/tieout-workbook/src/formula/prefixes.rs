//! The functions added since Excel 2007, which a file must spell with `_xlfn.`. Excel shows `#NAME?` for a bare one.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::Formula;
use super::tree::Kind;
use crate::model::{FileKind, Reason, Workbook};

const NEWER_FUNCTIONS: &str = "\
    ACOT ACOTH ANCHORARRAY ARABIC ARRAYTOTEXT BASE BETA.DIST BETA.INV BINOM.DIST BINOM.DIST.RANGE BINOM.INV BITAND \
    BITLSHIFT BITOR BITRSHIFT BITXOR BYCOL BYROW CEILING.MATH CEILING.PRECISE CHISQ.DIST CHISQ.DIST.RT CHISQ.INV \
    CHISQ.INV.RT CHISQ.TEST CHOOSECOLS CHOOSEROWS COMBINA CONCAT CONFIDENCE.NORM CONFIDENCE.T COT COTH COVARIANCE.P \
    COVARIANCE.S CSC CSCH DAYS DECIMAL DROP ERF.PRECISE ERFC.PRECISE EXPAND EXPON.DIST F.DIST F.DIST.RT F.INV \
    F.INV.RT F.TEST FILTER FLOOR.MATH FLOOR.PRECISE FORECAST.ETS FORECAST.LINEAR FORMULATEXT GAMMA GAMMA.DIST \
    GAMMA.INV GAMMALN.PRECISE GAUSS GROUPBY HSTACK HYPGEOM.DIST IFNA IFS ISFORMULA ISOMITTED ISOWEEKNUM LAMBDA LET \
    LOGNORM.DIST LOGNORM.INV MAKEARRAY MAP MAXIFS MINIFS MODE.MULT MODE.SNGL MUNIT NEGBINOM.DIST NORM.DIST NORM.INV \
    NORM.S.DIST NORM.S.INV NUMBERVALUE PDURATION PERCENTILE.EXC PERCENTILE.INC PERCENTOF PERCENTRANK.EXC \
    PERCENTRANK.INC PERMUTATIONA PHI PIVOTBY POISSON.DIST QUARTILE.EXC QUARTILE.INC RANDARRAY RANK.AVG RANK.EQ \
    REDUCE REGEXEXTRACT REGEXREPLACE REGEXTEST RRI SCAN SEC SECH SEQUENCE SHEET SHEETS SINGLE SKEW.P SORT SORTBY \
    STDEV.P STDEV.S SWITCH T.DIST T.DIST.2T T.DIST.RT T.INV T.INV.2T T.TEST TAKE TEXTAFTER TEXTBEFORE TEXTJOIN \
    TEXTSPLIT TOCOL TOROW TRIMRANGE UNICHAR UNICODE UNIQUE VALUETOTEXT VAR.P VAR.S VSTACK WEIBULL.DIST WRAPCOLS \
    WRAPROWS XLOOKUP XMATCH XOR Z.TEST";

/// `name` is in upper case.
pub(super) fn is_needed(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| NEWER_FUNCTIONS.split(' ').collect());
    NAMES.contains(name)
}

impl Workbook {
    /// What keeps Excel from loading a formula as it is spelled. Other formats have spellings of their own.
    #[inline]
    pub(crate) fn spelling_fault(&self, formula: &Formula) -> Option<Reason> {
        if self.kind != FileKind::OpenXml {
            None
        } else if formula.traits.has_semicolons {
            Some(Reason::Semicolons)
        } else {
            Some(Reason::MissingPrefix(formula.bare_function()?.into()))
        }
    }
}

impl Formula {
    /// The first function that is written without the prefix that it needs.
    fn bare_function(&self) -> Option<&str> {
        if !self.traits.lacks_prefix {
            return None;
        }
        let written = self.text.to_uppercase();
        (0..self.tokens.len())
            .filter(|index| self.tokens[*index].kind == Kind::Function)
            .map(|index| self.token_text(index))
            .find(|name| {
                is_needed(name)
                    && written
                        .match_indices(&format!("{name}("))
                        .any(|(at, _)| !written[..at].ends_with('.'))
            })
    }
}
