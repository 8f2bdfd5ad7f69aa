//! Compares two classes of timings.

/// From this |t|, two classes count as different.
pub const THRESHOLD: f64 = 4.5;

/// The parts of all timings that are compared, from the fastest. An interrupt only ever adds time,
/// and a few would drown a small difference.
const CROPS: [f64; 4] = [1.0, 0.99, 0.9, 0.5];

/// What the timings of two classes show.
#[derive(Debug)]
pub struct Comparison {
    /// The median of each class.
    pub medians: [f64; 2],
    /// The 99th percentile of each class.
    pub p99s: [f64; 2],
    /// Welch's t, at the crop where it is furthest from zero. Positive if the first class is slower.
    pub t: f64,
}

impl Comparison {
    /// Compares two classes, neither of which is empty.
    pub fn of(mut classes: [Vec<f64>; 2]) -> Self {
        let mut all = classes.concat();
        for timings in classes.iter_mut().chain([&mut all]) {
            timings.sort_by(f64::total_cmp);
        }
        let cropped_t = |part| {
            let limit = quantile(&all, part);
            let [a, b] = classes
                .each_ref()
                .map(|class| &class[..class.partition_point(|&time| time <= limit)]);
            t(a, b)
        };
        // There is no t where a crop leaves a class empty, or all timings equal.
        let defined = CROPS.into_iter().map(cropped_t).filter(|t| !t.is_nan());
        Self {
            medians: classes.each_ref().map(|class| quantile(class, 0.5)),
            p99s: classes.each_ref().map(|class| quantile(class, 0.99)),
            t: defined
                .max_by(|a, b| a.abs().total_cmp(&b.abs()))
                .unwrap_or(0.0),
        }
    }

    /// Whether the classes can be told apart.
    pub fn differs(&self) -> bool {
        self.t.abs() >= THRESHOLD
    }
}

fn quantile(sorted: &[f64], part: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * part).round() as usize]
}

fn t(a: &[f64], b: &[f64]) -> f64 {
    let [(a, a_variance), (b, b_variance)] = [a, b].map(|values| {
        let n = values.len() as f64;
        let mean = values.iter().sum::<f64>() / n;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (mean, squares / (n - 1.0) / n)
    });
    (a - b) / (a_variance + b_variance).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timings(offset: f64) -> Vec<f64> {
        (0..10_000).map(|i| f64::from(i % 101) + offset).collect()
    }

    #[test]
    fn t_weighs_each_class_by_its_own_variance() {
        // The means are 2 and 8, and their variances 1/3 and 5/3.
        let t = t(&[1.0, 2.0, 3.0], &[5.0, 7.0, 9.0, 11.0]);
        assert!((t + 6.0 / 2.0_f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn equal_classes_do_not_differ() {
        let comparison = Comparison::of([timings(0.0), timings(0.0)]);
        assert_eq!(
            (comparison.medians, comparison.p99s),
            ([50.0; 2], [99.0; 2])
        );
        assert!(!comparison.differs());
        assert!(!Comparison::of([vec![1.0; 9], vec![1.0; 9]]).differs());
    }

    #[test]
    fn an_interrupt_does_not_hide_a_small_difference() {
        let mut fast = timings(0.0);
        fast[0] = 1e7;
        assert!(t(&timings(5.0), &fast).abs() < THRESHOLD);
        assert!(Comparison::of([timings(5.0), fast]).t > THRESHOLD);
    }

    #[test]
    fn classes_that_do_not_overlap_differ() {
        assert!(Comparison::of([timings(0.0), timings(1000.0)]).differs());
    }
}
