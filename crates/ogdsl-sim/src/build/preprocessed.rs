//! Extracts tiling keys, source paths and the kernel's own text from preprocessed C++.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::INCLUDE_DIRECTORY;
use crate::error::{Fault, FaultKind, Location};

/// The expansion of `TILING_KEY_IS(`. The vendor's build looks for digits after it.
const TILING_KEY_MARKER: &str = "g_tilingKey == (";

/// The keys that the vendor's build would compile. Anything it would miss or misread is a fault.
pub fn find_tiling_keys(preprocessed: &str) -> Result<Vec<u64>, Fault> {
    let mut keys = Vec::new();
    let (mut file, mut line) = ("", 0);
    for text in preprocessed.lines() {
        if let Some(marker) = parse_line_marker(text) {
            (file, line) = marker;
            continue;
        }
        for rest in text.split(TILING_KEY_MARKER).skip(1) {
            let key_text = rest.split(')').next().unwrap_or_default();
            keys.push(parse_decimal_literal(key_text).ok_or_else(|| Fault {
                kind: FaultKind::TilingKey,
                location: Location::new(file, line),
                message: format!(
                    "TILING_KEY_IS needs a plain decimal literal: the vendor's build would miss or misread `{key_text}`"
                ),
            })?);
        }
        line += 1;
    }
    if keys.is_empty() {
        keys.push(0);
    }
    Ok(keys)
}

/// The files on disk that the preprocessor read. In-memory sources have relative paths, and are left out.
pub fn find_source_paths(preprocessed: &str) -> Vec<PathBuf> {
    let names: BTreeSet<_> = preprocessed.lines().filter_map(parse_line_marker).map(|(name, _)| name).collect();
    let unescape = |name: &str| PathBuf::from(name.replace(r#"\""#, "\"").replace(r"\\", r"\"));
    names.into_iter().map(unescape).filter(|path| path.is_absolute()).collect()
}

/// Replaces directives, system headers and the emulator's headers by spaces, which keeps every byte offset.
pub fn blank_library_text(preprocessed: &[u8]) -> Vec<u8> {
    let (mut text, mut system_headers, mut is_library) = (preprocessed.to_vec(), BTreeSet::new(), false);
    for line in text.split_mut(|byte| *byte == b'\n') {
        let is_directive = line.trim_ascii_start().starts_with(b"#");
        let directive = if is_directive { String::from_utf8_lossy(line) } else { "".into() };
        if let Some((file, _)) = parse_line_marker(&directive) {
            // Flag 1 enters a file. Flag 3 alone also marks a system header's macro that the kernel expands.
            if directive.ends_with("\" 1 3") || directive.ends_with("\" 1 3 4") {
                system_headers.insert(file.to_owned());
            }
            is_library = file.contains(INCLUDE_DIRECTORY) || system_headers.contains(file);
        }
        if is_directive || is_library {
            line.fill(b' ');
        }
    }
    text
}

/// Parses a line marker of the form `# 12 "file" flags`.
fn parse_line_marker(text: &str) -> Option<(&str, u32)> {
    let (line, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
    Some((rest.rsplit_once('"')?.0, line.parse().ok()?))
}

fn parse_decimal_literal(key_text: &str) -> Option<u64> {
    let digits = key_text.trim_end().trim_end_matches(['u', 'U', 'l', 'L']);
    digits.parse().ok().filter(|key: &u64| key.to_string() == digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_only_plain_decimal_keys() {
        let keys =
            |key_text: &str| find_tiling_keys(&format!("# 7 \"k.cpp\"\n\nif ((g_tilingKey == ({key_text}))) {{}}"));
        assert_eq!(keys("0").unwrap(), [0]);
        assert_eq!(keys("17UL").unwrap(), [17]);
        for key_text in ["KEY", "(7)", "0x10", "010", "1+2", "-1"] {
            assert_eq!(keys(key_text).unwrap_err().location.to_string(), "k.cpp:8", "{key_text}");
        }
        assert_eq!(find_tiling_keys("int main();").unwrap(), [0]);
    }
}
