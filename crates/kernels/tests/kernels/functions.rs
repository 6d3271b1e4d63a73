//! The accuracy of the vector functions, in units in the last place.

use gradflow_kernels::{Binary, Elem, Instruction, Source, Unary, mix};

use crate::{float_targets, run};

type Formula = fn(f64) -> f64;

/// Each function, and the error that it may have. In f64 the reference's own rounding adds one more.
const FUNCTIONS: [(Unary, Formula, f64); 12] = [
    (Unary::Sqrt, f64::sqrt, 0.5),
    (Unary::Floor, f64::floor, 0.0),
    (Unary::Exp, f64::exp, 2.0),
    (Unary::Expm1, f64::exp_m1, 3.0),
    (Unary::Log, f64::ln, 2.0),
    (Unary::Log1p, f64::ln_1p, 2.0),
    (Unary::Sin, f64::sin, 3.0),
    (Unary::Cos, f64::cos, 3.0),
    (Unary::Tanh, f64::tanh, 3.0),
    (Unary::Sigmoid, |x| if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) }, 3.0),
    (Unary::Softplus, |x| x.max(0.0) + (-x.abs()).exp().ln_1p(), 3.0),
    (Unary::Erf, libm::erf, 3.0),
];

/// Numbers that f32 holds exactly: the special ones, any bits at all, and many of ordinary size.
fn arguments() -> Vec<f64> {
    let special = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX, 1e-42];
    let any_bits = (0..20_000).map(|at| f32::from_bits(mix(1, at) as u32));
    let within = |limit: f32| (0..20_000).map(move |at| (mix(2, at) as i64 as f32) / i64::MAX as f32 * limit);
    special
        .into_iter()
        .chain(any_bits)
        .chain([1.0, 10.0, 800.0].into_iter().flat_map(within))
        .map(f64::from)
        .collect()
}

fn error_in_ulps(got: f64, exact: f64, elem: Elem) -> f64 {
    let (nearest, epsilon, tiny) = match elem {
        Elem::F32 => (f64::from(exact as f32), f64::from(f32::EPSILON), f64::from(f32::MIN_POSITIVE)),
        _ => (exact, f64::EPSILON, f64::MIN_POSITIVE),
    };
    // Results that would be subnormal may be 0.
    if got == nearest || (got.is_nan() && exact.is_nan()) || (got.abs() < tiny && exact.abs() < tiny * 1.001)
    {
        return 0.0;
    }
    let error = (got - exact).abs() / (epsilon * exact.abs().log2().floor().exp2());
    if error.is_nan() { f64::INFINITY } else { error }
}

#[test]
fn each_function_is_within_a_few_ulps_everywhere() {
    let (arguments, mut misses) = (arguments(), Vec::new());
    for (op, formula, allowed) in FUNCTIONS {
        for target @ (isa, elem) in float_targets() {
            let got = run(target, &[&arguments], &[arguments.len()], |builder, from, to| {
                let code = [
                    Instruction::Load(Source::full(from[0])),
                    Instruction::Unary(op),
                    Instruction::Store(to[0]),
                ];
                builder.map(elem, [1, 1, arguments.len()], &code);
            });
            let errors =
                arguments.iter().zip(&got[0]).map(|(&x, &got)| (error_in_ulps(got, formula(x), elem), x));
            let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            if worst > allowed + if elem == Elem::F64 { 1.0 } else { 0.0 } {
                misses.push(format!("{op:?} in {elem} on {isa}: {worst:.2} at {at:e}"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn powers_are_rounded_correctly_or_nearly() {
    let special = [0.0, -0.0, 1.0, -1.0, 0.5, -2.0, 3.0, -3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let pairs = special.into_iter().flat_map(|base| special.map(|exponent| (base, exponent)));
    let (bases, exponents): (Vec<f64>, Vec<f64>) =
        pairs.chain(arguments().into_iter().zip(arguments().into_iter().cycle().skip(20_009))).unzip();
    for target @ (_, elem) in float_targets() {
        let got = run(target, &[&bases, &exponents], &[bases.len()], |builder, from, to| {
            let raise = Instruction::Binary(Binary::Pow, Source::full(from[1]));
            builder.map(
                elem,
                [1, 1, bases.len()],
                &[Instruction::Load(Source::full(from[0])), raise, Instruction::Store(to[0])],
            );
        });
        for ((base, exponent), &got) in bases.iter().zip(&exponents).zip(&got[0]) {
            assert!(
                error_in_ulps(got, base.powf(*exponent), elem) <= 0.51,
                "{base} ^ {exponent} = {got} on {target:?}"
            );
        }
    }
}
