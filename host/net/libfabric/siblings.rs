//! The shm provider lets ranks of one process write into each other's own mappings, so a late message to a rank that
//! has closed its endpoint would crash the sender. Such endpoints are therefore closed together, with the last of them.

use std::sync::{Arc, Mutex, Weak};

use crate::base::sync::lock;
use crate::bootstrap::Secret;

type Kept = Mutex<Vec<Box<dyn Send>>>;

/// One rank's hold on the objects of all its job's ranks in this process.
pub(super) struct Siblings {
    _kept: Arc<Kept>,
}

impl Siblings {
    pub(super) fn keep_open(job: &Secret, objects: Box<dyn Send>) -> Self {
        static JOBS: Mutex<Vec<(Secret, Weak<Kept>)>> = Mutex::new(Vec::new());

        let mut jobs = lock(&JOBS);
        jobs.retain(|(_, kept)| kept.strong_count() > 0);
        let kept =
            jobs.iter().find(|(secret, _)| secret == job).and_then(|(_, kept)| kept.upgrade()).unwrap_or_else(|| {
                let kept = Arc::default();
                jobs.push((job.clone(), Arc::downgrade(&kept)));
                kept
            });
        lock(&kept).push(objects);
        Self { _kept: kept }
    }
}
