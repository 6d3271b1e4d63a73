use std::time::Duration;

use gradflow_plot::{Animation, Grid, Plot, Regions};

use crate::rendered::{Rendered, red_and_blue};

fn frame(boundary: f64) -> Plot {
    let grid = Grid::new(0.0..=1.0, 0.0..=1.0, [100, 100]).unwrap();
    let regions = Regions::new(&grid, grid.points().column(0).mapv(|x| x > boundary));
    red_and_blue(Plot::new(regions)).title(boundary).size(320, 240)
}

#[test]
fn frames_look_like_their_plots_and_keep_time() {
    let boundaries = [0.2, 0.5, 0.8];
    let mut animation =
        Animation::new().frame_time(Duration::from_millis(50)).final_pause(Duration::from_secs(1));
    boundaries.iter().for_each(|&boundary| animation.push(frame(boundary)).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("learning.gif");
    animation.save(&path).unwrap();

    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let decoder = options.read_info(std::fs::File::open(path).unwrap()).unwrap();
    assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    let frames: Vec<_> = decoder.into_iter().map(Result::unwrap).collect();
    assert_eq!(frames.iter().map(|frame| frame.delay).collect::<Vec<_>>(), [5, 5, 105]);
    for (shown, boundary) in frames.iter().zip(boundaries) {
        let expected = Rendered::new(frame(boundary)).pixels;
        let pairs = || shown.buffer.chunks(4).zip(&expected);
        assert!(
            pairs().filter(|(shown, expected)| shown[..3] == expected[..]).count() * 100
                > expected.len() * 98
        );
        assert!(pairs().all(|(shown, expected)| (0..3).all(|at| shown[at].abs_diff(expected[at]) <= 24)));
    }
}

#[test]
fn mistakes_are_named_and_lose_no_frames() {
    let folder = tempfile::tempdir().unwrap();
    let mut animation = Animation::new();
    assert!(animation.to_gif().unwrap_err().to_string().contains("no frames"));
    animation.push(frame(0.5)).unwrap();
    let before = animation.to_gif().unwrap();
    assert!(animation.push(frame(0.5).size(400, 300)).unwrap_err().to_string().contains("that of the first"));
    assert!(animation.save(folder.path().join("a.png")).unwrap_err().to_string().contains(".gif"));
    assert!(
        animation.save(folder.path().join("absent/a.gif")).unwrap_err().to_string().contains("cannot write")
    );
    assert_eq!(animation.to_gif().unwrap(), before);
}
