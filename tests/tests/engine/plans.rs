//! What the compiler makes of small graphs.

use gradflow::prelude::*;

use crate::support::*;

fn printed(build: impl FnOnce(&Graph, Expr) -> Expr) -> String {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 50]);
    Session::new(&graph).plan(build(&graph, x), [x.feed([[0; 50]; 4])]).unwrap().to_string()
}

#[test]
fn a_chain_and_its_row_sum_are_one_loop() {
    let plan = printed(|_, x| (x * 2 + 1).tanh().sum_over(1));
    assert_eq!(plan, "1 kernel, 0 bytes of temporaries\n  0  loop [4×50] mul add tanh reduce-sum\n");
}

#[test]
fn unused_constant_and_repeated_work_is_left_out() {
    let plan = printed(|graph, x| {
        let _unused = x.cos();
        (x.exp() + x.exp()) * graph.constant::<f32>(2).sqrt().log()
    });
    assert_eq!(plan, "1 kernel, 0 bytes of temporaries\n  0  loop [200] exp add mul\n");
}

#[test]
fn a_plan_is_compiled_once_for_each_size() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_]);
    let (sum, mut session) = (x.sum(), Session::new(&graph));
    for size in (1..=10).cycle().take(50) {
        assert_eq!(session.run(sum, [x.feed(vec![1; size])])?.item::<f32>()?, size as f32);
    }
    assert_eq!(session.plans_compiled(), 10);
    Ok(())
}

#[test]
fn temporaries_are_reused_along_a_chain() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", [64, 64]);
    let chain = (0..50).fold(x, |y, _| y.matmul(x));
    let plan = Session::new(&graph).plan(chain, [x.feed([[0; 64]; 64])])?;
    assert!(plan.temporary_bytes() <= 2 * size_of::<[[f32; 64]; 64]>(), "{plan}");
    Ok(())
}
