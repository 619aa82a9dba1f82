//! The rules for text that the generated files of all languages share.

use ogdsl_compiler::ir::interface::Interface;

use crate::layout::MARK;

/// Whether a character would end a line, or change how an editor shows the rest of it.
pub(super) fn is_invisible(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The first sentence of each of an operator's files.
pub(super) fn format_origin(interface: &Interface) -> String {
    format!("{MARK} from `{}::{}`. Do not edit.", interface.module, interface.name)
}
