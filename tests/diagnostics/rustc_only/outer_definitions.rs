#![allow(non_upper_case_globals, unused)]

const limit: i32 = 1;

macro_rules! matches {
    ($($tokens:tt)*) => {
        true
    };
}

#[ogdsl::ops]
mod constant {
    use super::*;

    #[op]
    pub fn is_limit(n: i32) -> bool {
        match n {
            limit => true,
            _ => false,
        }
    }
}

#[ogdsl::ops]
mod redefined_macro {
    #[op]
    pub fn is_one(n: i32) -> bool {
        matches!(n, 1)
    }
}

fn main() {}
