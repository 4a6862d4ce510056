//! Fresh keys.

use anyhow::Result;

/// 32 random bytes from the operating system, as hex.
pub fn generate() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
