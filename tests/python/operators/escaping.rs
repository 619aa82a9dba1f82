/// Text and names that mean something to Python, JSON, C++ or a shell.
#[ogdsl::ops]
pub mod coding {
    pub enum Mode {
        None,
        快,
    }

    #[doc = "\"Quoted\" */ $(touch injected) `touch injected` {braces} %s \\N{x} \\x"]
    #[doc = "\"\"\"\"\"; raise SystemExit(\"injected\") # '''"]
    #[doc = "nul \0, return \r, separator \u{2028}, 复数"]
    #[doc = "ends in a backslash \\"]
    #[op(grad)]
    pub fn lambda(r#in: f32, class: f32, torch: f32, self_: f32, #[attr(default = f32::INFINITY)] from: f32) -> f32 {
        let (r#try, _float) = (r#in - class, torch * self_);
        (r#try * _float.exp()).min(from)
    }

    #[op(name = "Confusable")]
    pub fn lambda_(x: f32, ｘ: f32, X: f32, dtype: f32) -> f32 {
        x + 2.0 * ｘ + 4.0 * X + 8.0 * dtype
    }

    #[op]
    pub fn 乘(甲: f32, 乙: f32, #[attr(default = Mode::快)] 方式: Mode) -> f32 {
        match 方式 {
            Mode::快 => 甲 * 乙,
            Mode::None => 甲,
        }
    }

    #[op(name = "Name")]
    pub fn _operator(_operator: f32, #[attr(default = i64::MIN)] int: i64) -> f32 {
        _operator * 7.038531e-26 + (int >> 63) as f32
    }

    #[op(name = "Import")]
    pub fn float(Tensor: f32, #[attr(default = f32::NAN)] list: f32) -> f32 {
        Tensor.max(list).min(f32::MAX)
    }
}
