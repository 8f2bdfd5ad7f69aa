//! Takes timings so that only the input differs between two classes.

use std::hint::black_box;
use std::time::Instant;

use rand::seq::SliceRandom;

/// The nanoseconds that each call took, by class.
pub type Timings = [Vec<f64>; 2];

/// Inputs that are made together, before any of them is timed.
const BATCH: usize = 50;

/// Times `operation` on `samples` inputs of each class, in shuffled order.
///
/// `input` is given the class, 0 or 1. Nothing near the clock knows it, so neither the branch
/// predictor nor the place of an input in memory can stand in for a leak.
pub fn measure<I, O>(
    samples: usize,
    mut input: impl FnMut(usize) -> I,
    mut operation: impl FnMut(&mut I) -> O,
) -> Timings {
    let mut timings = [(); 2].map(|()| Vec::with_capacity(samples));
    let mut classes: [usize; BATCH] = std::array::from_fn(|index| index % 2);
    let mut elapsed = [0.0; BATCH];
    while timings[0].len() < samples {
        classes.shuffle(&mut rand::rng());
        let mut inputs: Vec<I> = classes.iter().map(|&class| input(class)).collect();
        for (input, elapsed) in inputs.iter_mut().zip(&mut elapsed) {
            let start = Instant::now();
            let output = black_box(operation(black_box(input)));
            *elapsed = start.elapsed().as_nanos() as f64;
            drop(output);
        }
        for (&class, elapsed) in classes.iter().zip(elapsed) {
            timings[class].push(elapsed);
        }
    }
    timings
}
