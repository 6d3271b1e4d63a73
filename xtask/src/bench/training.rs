//! The headline benchmark: the time of a training step, beside the fastest peer's.

use anyhow::{Context, Result, ensure};
use gradflow::runtime::Options;

use super::peers::Environment;
use super::workload::{Timing, Workload};
use super::{Args, peers};

/// The proof of equal work: both losses are within 0.005 + 5% of TensorFlow's.
fn does_the_same_work(ours: &Timing, tensorflow: &Timing) -> bool {
    let near = |ours: f64, theirs: f64| (ours - theirs).abs() <= 0.005 + 0.05 * theirs.abs();
    near(ours.loss, tensorflow.loss) && near(ours.final_loss, tensorflow.final_loss)
}

fn time_peer(args: &Args, workload: &Workload, (peer, environment): (&str, Environment)) -> Result<Timing> {
    let file = args.workloads.as_os_str();
    let arguments = [peer.as_ref(), "--workloads".as_ref(), file, "--only".as_ref(), workload.name.as_ref()];
    let mut lines = peers::script(&environment.python(&args.cache)?, "peers.py", &arguments)?;
    lines.pop().with_context(|| format!("{peer} did not time {}", workload.name))
}

/// Times every peer. A machine's speed drifts, so the fastest then takes turns with gradflow, and
/// the turn with the median ratio stands for both.
fn time_beside_peers(args: &Args, workload: &Workload) -> Result<(Timing, Vec<Timing>, usize)> {
    const TURNS: usize = 3;
    let mut all =
        peers::PEERS.iter().map(|&peer| time_peer(args, workload, peer)).collect::<Result<Vec<_>>>()?;
    let fastest =
        (0..all.len()).min_by(|&a, &b| all[a].us_per_step.total_cmp(&all[b].us_per_step)).unwrap_or(0);
    let mut turns = Vec::new();
    for _ in 0..TURNS {
        let mut training = workload.build::<f32>(Options::default())?;
        turns.push((time_peer(args, workload, peers::PEERS[fastest])?, workload.time(&mut training)?));
    }
    let ratio = |(theirs, ours): &(Timing, Timing)| theirs.us_per_step / ours.us_per_step;
    turns.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let ours;
    (all[fastest], ours) = turns.swap_remove(TURNS / 2);
    Ok((ours, all, fastest))
}

pub fn run(args: &Args, workloads: &[Workload]) -> Result<()> {
    if !args.json {
        let peers = if args.peers { "  fastest peer         µs   ratio  TensorFlow µs" } else { "" };
        println!(
            "{:<16}{:>12}{:>9}{:>9}{:>12}{peers}",
            "workload", "µs a step", "GFLOP/s", "loss", "final loss"
        );
    }
    let (mut unequal, mut ratios) = (Vec::new(), Vec::new());
    for workload in workloads {
        let (ours, peers, fastest) = match args.peers {
            true => time_beside_peers(args, workload)?,
            false => (workload.time(&mut workload.build::<f32>(Options::default())?)?, Vec::new(), 0),
        };
        let fastest = peers.get(fastest);
        let ratio = fastest.map(|peer| peer.us_per_step / ours.us_per_step);
        ratios.extend(ratio);
        if peers.first().is_some_and(|tensorflow| !does_the_same_work(&ours, tensorflow)) {
            unequal.push(format!(
                "{} (TensorFlow has {} and {})",
                workload.name, peers[0].loss, peers[0].final_loss
            ));
        }

        if args.json {
            peers.iter().try_for_each(|peer| serde_json::to_string(peer).map(|line| println!("{line}")))?;
            let mut line = serde_json::to_value(&ours)?;
            if let Some((peer, ratio)) = fastest.zip(ratio) {
                (line["fastest_peer"], line["ratio"]) =
                    (peer.peer.clone().into(), ((ratio * 100.0).round() / 100.0).into());
            }
            println!("{line}");
        } else {
            let rate = workload.flops() / ours.us_per_step / 1e3;
            print!(
                "{:<16}{:>12.2}{rate:>9.1}{:>9.4}{:>12.4}",
                ours.workload, ours.us_per_step, ours.loss, ours.final_loss
            );
            if let Some((peer, ratio)) = fastest.zip(ratio) {
                print!(
                    "  {:<13}{:>10.2}{ratio:>7.2}×{:>15.1}",
                    peer.peer, peer.us_per_step, peers[0].us_per_step
                );
            }
            println!();
        }
        if args.profile {
            eprintln!("{}", workload.build::<f32>(Options::default())?.profile()?);
        }
    }
    if let Some(chart) = &args.chart {
        let bars = gradflow::plot::bars(workloads.iter().map(|workload| &workload.name), &ratios);
        bars.title("Speed of a training step")
            .x_label("× the fastest of TensorFlow, JAX and PyTorch")
            .save(chart)?;
    }
    ensure!(unequal.is_empty(), "the losses differ from TensorFlow's in: {}", unequal.join(", "));
    Ok(())
}
