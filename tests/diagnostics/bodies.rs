#[ogdsl::ops]
mod unsupported {
    #[op]
    pub fn fused(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }

    #[op]
    pub fn halve(mut x: f32) -> f32 {
        while x > 1.0 {
            x /= 2.0;
        }
        x
    }

    #[op]
    pub fn 查表(x: f32, 位置: i32) -> f32 {
        [x, -x][位置 as usize]
    }
}

#[ogdsl::ops]
mod ill_typed {
    #[op]
    pub fn count(n: i32) -> f32 {
        n
    }
}

#[ogdsl::ops]
mod too_long {
    #[op]
    pub fn forever(mut x: f32) -> f32 {
        for _ in 0..2000000000 {
            x += 1.0;
        }
        x
    }
}

fn main() {}
