//! How much input Trilha takes before it refuses.

use std::fmt::Display;

use crate::error::refuse;
use crate::lang::tr;

pub const MIB: usize = 1 << 20;
pub const FILE_BYTES: usize = 4 * MIB;
pub const NESTING: usize = 128;
pub const RECIPE_FILES: usize = 2_000;
pub const RECIPE_BYTES: usize = 64 * MIB;
/// Tokens in one unbroken expression, which parsers walk by recursion as they do brackets.
pub const CHAIN: usize = 4_096;
/// Room for the deepest parse that `NESTING` and `CHAIN` let through.
pub const STACK_BYTES: usize = 64 * MIB;
/// Fewer files or routes than this are not worth handing to another thread.
pub const SHARE: usize = 64;

pub fn too_large(what: impl Display, limit: usize) -> anyhow::Error {
    refuse(
        tr!(
            "{what} is over the limit of {} MiB",
            "{what} passa do limite de {} MiB",
            limit / MIB
        ),
        tr!("split it into smaller parts", "divida-o em partes menores"),
    )
}

pub fn too_deep() -> String {
    tr!(
        "nesting is over the limit of {NESTING} levels",
        "o aninhamento passa do limite de {NESTING} níveis"
    )
}

pub fn too_long() -> String {
    tr!(
        "nesting is over the limit: one expression has more than {CHAIN} tokens",
        "o aninhamento passa do limite: uma expressão tem mais de {CHAIN} tokens"
    )
}
