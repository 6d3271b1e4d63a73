//! Points, boxes and clipping, in pixels with y pointing down.

pub type Point = [f64; 2];

pub fn between(from: Point, to: Point, fraction: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * fraction)
}

pub fn distance(from: Point, to: Point) -> f64 {
    ((to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2)).sqrt()
}

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn new([left, top]: Point, [width, height]: [f64; 2]) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn spanning([x0, y0]: Point, [x1, y1]: Point) -> Self {
        Self { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn center(self) -> Point {
        between([self.left, self.top], [self.right, self.bottom], 0.5)
    }

    pub fn corners(self) -> [Point; 4] {
        [[self.left, self.top], [self.right, self.top], [self.right, self.bottom], [self.left, self.bottom]]
    }

    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self {
            left: change(self.left),
            top: change(self.top),
            right: change(self.right),
            bottom: change(self.bottom),
        }
    }

    pub fn grown(self, by: f64) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub fn contains(self, [x, y]: Point) -> bool {
        x >= self.left && x <= self.right && y >= self.top && y <= self.bottom
    }

    /// The nearest point of the box.
    pub fn confine(self, [x, y]: Point) -> Point {
        [x.max(self.left).min(self.right), y.max(self.top).min(self.bottom)]
    }

    /// The part of `other` inside this box, which has no area if they do not meet.
    pub fn overlap(self, other: Self) -> Self {
        Self::spanning(self.confine([other.left, other.top]), self.confine([other.right, other.bottom]))
    }

    /// The largest box of this width-to-height ratio at the centre of this one.
    pub fn with_aspect(self, aspect: f64) -> Self {
        let (width, height) =
            (self.width().min(self.height() * aspect), self.height().min(self.width() / aspect));
        let [x, y] = self.center();
        Self::new([x - width / 2.0, y - height / 2.0], [width, height])
    }

    /// The parts of a polyline inside the box.
    pub fn clip_line(self, points: &[Point]) -> Vec<Vec<Point>> {
        let mut parts: Vec<Vec<Point>> = Vec::new();
        for [from, to] in points.windows(2).filter_map(|pair| self.clip_segment([pair[0], pair[1]])) {
            match parts.last_mut() {
                Some(part) if part.last() == Some(&from) => part.push(to),
                _ => parts.push(vec![from, to]),
            }
        }
        parts
    }

    /// The part of a closed ring inside the box.
    pub fn clip_ring(self, ring: Vec<Point>) -> Vec<Point> {
        self.sides().iter().fold(ring, |ring, side| {
            let edges = ring.iter().zip(ring.iter().cycle().skip(1));
            let mut kept: Vec<_> = edges.filter_map(|(&from, &to)| side.clip([from, to])).flatten().collect();
            kept.dedup();
            kept
        })
    }

    fn clip_segment(self, segment: [Point; 2]) -> Option<[Point; 2]> {
        self.sides().iter().try_fold(segment, |segment, side| side.clip(segment))
    }

    fn sides(self) -> [Side; 4] {
        [(0, self.left, 1.0), (0, self.right, -1.0), (1, self.top, 1.0), (1, self.bottom, -1.0)]
            .map(|(axis, limit, inward)| Side { axis, limit, inward })
    }
}

struct Side {
    axis: usize,
    limit: f64,
    inward: f64,
}

impl Side {
    fn clip(&self, [from, to]: [Point; 2]) -> Option<[Point; 2]> {
        let depth = |point: Point| (point[self.axis] - self.limit) * self.inward;
        // Measured from the inner end, so that a very distant outer end costs no precision.
        let crossing = |inner, outer| between(inner, outer, depth(inner) / (depth(inner) - depth(outer)));
        match (depth(from) >= 0.0, depth(to) >= 0.0) {
            (true, true) => Some([from, to]),
            (true, false) => Some([from, crossing(from, to)]),
            (false, true) => Some([crossing(to, from), to]),
            (false, false) => None,
        }
    }
}

/// Keeps the ends and extremes of each run of points within half a pixel of one x, which looks the same and
/// bounds the cost of a long series by the width of the plot.
pub fn thinned(points: &[Point]) -> Vec<Point> {
    let runs = points.chunk_by(|a, b| (2.0 * a[0]) as i64 == (2.0 * b[0]) as i64);
    let mut kept: Vec<Point> = runs
        .flat_map(|run| {
            let by_height = |a: &usize, b: &usize| run[*a][1].total_cmp(&run[*b][1]);
            let (top, bottom) = ((0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height));
            let mut indices = [0, top.unwrap_or(0), bottom.unwrap_or(0), run.len() - 1];
            indices.sort_unstable();
            indices.map(|index| run[index])
        })
        .collect();
    kept.dedup();
    kept
}
