//! Operators that CANN's build would misread or reject if they were declared in the obvious way.

use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::prelude::f16;
use ogdsl::sim::{DType, Options, Tensor};

use crate::common::compile_operator;

#[ogdsl::ops]
pub mod edge_cases {
    use ogdsl::prelude::*;

    #[op]
    pub fn optional_shift<S: Number>(x: f32, #[dtypes(f32, f16, i32)] shift: Option<S>) -> f32 {
        if let Some(shift) = shift { x + shift.cast::<f32>() } else { x }
    }

    /// A `shift` of `f16` goes only with an `x` of `f32`.
    #[op]
    pub fn shared_dtype<T: Number>(#[dtypes(f32, i32)] x: T, #[dtypes(f32, f16, i32)] shift: Option<T>) -> f32 {
        if let Some(shift) = shift { (x + shift).cast() } else { x.cast() }
    }

    #[op]
    pub fn accumulate_in_place(x: f32, seen: Option<&mut f32>, total: &mut f32) {
        if let Some(seen) = seen {
            *seen += 1.0;
        }
        *total += x;
    }

    #[op]
    pub fn reserved_names(
        out: f32,
        ret: f32,
        #[attr(default = std::f32::consts::SQRT_2)] lambda: f32,
        #[attr(default = f32::INFINITY)] kernel_name: f32,
    ) -> f32 {
        (out * lambda).min(kernel_name) + ret
    }
}

fn make_f32_tensor(values: [f32; 2]) -> Tensor {
    Tensor::from_slice(DType::F32, [2], &values).unwrap()
}

fn compute_outputs(operator: &EmulatedOperator, arguments: &Arguments) -> Vec<(String, Tensor)> {
    operator.run_kernel(arguments, &Options::default()).unwrap_or_else(|error| panic!("{error}")).outputs
}

#[test]
fn an_optional_lane_is_read_as_its_own_type() {
    let [optional_shift, shared_dtype] = ["optional_shift", "shared_dtype"]
        .map(|name| EmulatedOperator::new(&compile_operator(edge_cases::OPS, name)).unwrap());
    let x = make_f32_tensor([1.0, 2.0]);
    let halves = Tensor::from_slice(DType::F16, [2], &[1.0, 2.0].map(f16::from_f32)).unwrap();
    let integers = Tensor::from_slice(DType::I32, [2], &[1, 2]).unwrap();
    for (operator, x, shift) in [
        (&optional_shift, &x, &x),
        (&optional_shift, &x, &halves),
        (&optional_shift, &x, &integers),
        (&shared_dtype, &integers, &integers),
    ] {
        let without_shift = Arguments::default().with_input("x", x);
        assert_eq!(compute_outputs(operator, &without_shift)[0].1, make_f32_tensor([1.0, 2.0]));
        assert_eq!(
            compute_outputs(operator, &without_shift.with_input("shift", shift))[0].1,
            make_f32_tensor([2.0, 4.0])
        );
    }
}

#[test]
fn an_optional_lane_is_written_in_place_without_being_an_output() {
    let (accumulate_in_place, x) = (
        EmulatedOperator::new(&compile_operator(edge_cases::OPS, "accumulate_in_place")).unwrap(),
        make_f32_tensor([1.0, 2.0]),
    );
    let (seen, total) = (("seen".into(), make_f32_tensor([2.0, 3.0])), ("total".into(), make_f32_tensor([2.0, 4.0])));
    let arguments = Arguments::default().with_input("x", &x).with_input("total", &x);
    assert_eq!(compute_outputs(&accumulate_in_place, &arguments), std::slice::from_ref(&total));
    assert_eq!(compute_outputs(&accumulate_in_place, &arguments.with_input("seen", &x)), [seen, total]);
}

#[test]
fn defaults_keep_every_digit() {
    let reserved_names = EmulatedOperator::new(&compile_operator(edge_cases::OPS, "reserved_names")).unwrap();
    let (x, zeros) = (make_f32_tensor([1.0, f32::INFINITY]), make_f32_tensor([0.0; 2]));
    let result =
        compute_outputs(&reserved_names, &Arguments::default().with_input("out", &x).with_input("ret", &zeros));
    assert_eq!(result[0].1, make_f32_tensor([std::f32::consts::SQRT_2, f32::INFINITY]));
}

#[test]
fn ports_avoid_the_names_in_the_code_that_cann_generates() {
    let abi = compile_operator(edge_cases::OPS, "reserved_names").abi;
    let ports = [abi.input_ports, abi.attribute_ports].concat();
    assert_eq!(ports, ["out_2", "ret_2", "lambda_2", "kernel_name_2"]);
}
