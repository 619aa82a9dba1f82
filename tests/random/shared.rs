// The items that every random module has.

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Plain,
    Half = 5,
    Last,
}

impl Mode {
    fn is_last(self) -> bool {
        self == Self::Last
    }
}

const SCALE: f32 = std::f32::consts::PI / 3.0;

fn horner<T: Number>(x: T, coefficient: T) -> T {
    let mut sum = T::ONE;
    for term in [coefficient, x] {
        sum = sum * x + term;
    }
    sum
}

fn sorted<T: Number>(a: T, b: T) -> (T, T) {
    if b < a {
        return (b, a);
    }
    (a, b)
}

fn accumulate<T: Number>(total: &mut T, term: T) {
    if term > T::ZERO {
        *total += term;
    }
}
