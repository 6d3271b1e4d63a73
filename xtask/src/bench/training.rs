//! The headline benchmark: the time of a training step, beside the fastest peer's.

use anyhow::{Result, ensure};
use gradflow::runtime::Options;

use super::workload::{Timing, Workload};
use super::{Args, peers};

/// The proof of equal work: both losses are within 0.005 + 5% of TensorFlow's.
fn does_the_same_work(ours: &Timing, tensorflow: &Timing) -> bool {
    let near = |ours: f64, theirs: f64| (ours - theirs).abs() <= 0.005 + 0.05 * theirs.abs();
    near(ours.loss, tensorflow.loss) && near(ours.final_loss, tensorflow.final_loss)
}

fn time_peers(args: &Args, workload: &Workload) -> Result<Vec<Timing>> {
    let mut timings = Vec::new();
    for (peer, environment) in peers::PEERS {
        let arguments = [
            peer.as_ref(),
            "--workloads".as_ref(),
            args.workloads.as_os_str(),
            "--only".as_ref(),
            workload.name.as_ref(),
        ];
        timings.extend(peers::script::<Timing>(&environment.python(&args.cache)?, "peers.py", &arguments)?);
    }
    Ok(timings)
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
        // Each workload's peers run right before it, since a machine's speed drifts.
        let peers = if args.peers { time_peers(args, workload)? } else { Vec::new() };
        let mut training = workload.build::<f32>(Options::default())?;
        let ours = workload.time(&mut training)?;
        let fastest = peers.iter().min_by(|a, b| a.us_per_step.total_cmp(&b.us_per_step));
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
            eprintln!("{}", training.profile()?);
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
