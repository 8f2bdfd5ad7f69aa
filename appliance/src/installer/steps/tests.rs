use anyhow::ensure;

use super::*;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
enum Release {
    #[default]
    Former,
    Torn,
    New,
}

/// A gateway that dies, or fails once, at chosen moments: before, during or after each change.
#[derive(Default)]
struct Gateway {
    request: Option<Request>,
    record: Option<Record>,
    package: Release,
    state: Release,
    is_checked: bool,
    has_former_package: bool,
    has_former_state: bool,
    is_guarded: bool,
    is_held: bool,
    is_stopped: bool,
    /// The process that has a link at each second, if the new release runs.
    link: Option<fn(u64) -> Option<u32>>,
    takes_no_calls: bool,
    /// The new release takes any room that comes free while it runs.
    fills_the_card: bool,
    is_full: bool,
    seconds: u64,
    moment: usize,
    deaths: Vec<usize>,
    failure: Option<usize>,
    is_dead: bool,
}

impl Gateway {
    fn new(link: fn(u64) -> Option<u32>) -> Self {
        Self {
            request: Some(Request {
                id: 7,
                trial_seconds: 60,
            }),
            link: Some(link),
            ..Self::default()
        }
    }

    fn pass_moment(&mut self) -> Result<()> {
        ensure!(!self.is_dead, "dead");
        self.moment += 1;
        self.is_dead = self.deaths.contains(&self.moment);
        ensure!(!self.is_dead && self.failure != Some(self.moment), "fault");
        Ok(())
    }

    fn tear(&mut self, part: fn(&mut Self) -> &mut Release, result: Release) -> Result<()> {
        assert!(self.is_guarded && self.is_held);
        assert!(self.has_former_package && self.has_former_state);
        *part(self) = Release::Torn;
        self.pass_moment()?;
        *part(self) = result;
        Ok(())
    }

    /// Runs the units as systemd would, until neither has work. Returns the outcome.
    fn settle(&mut self) -> TrialState {
        for _ in 0..10 {
            if std::mem::take(&mut self.is_dead) {
                self.is_stopped = self.is_held;
            }
            let was_guarded = self.is_guarded;
            let result = match was_guarded {
                true => recover(self),
                false => take_request(self),
            };
            let is_tidy = self.is_guarded || !self.is_checked;
            assert!(result.is_err() || is_tidy, "a copy of the package is left");
            if result.is_ok() && !was_guarded && !self.is_guarded && self.request.is_none() {
                return self.check_outcome();
            }
        }
        panic!("it never ends");
    }

    fn check_outcome(&self) -> TrialState {
        let state = self.record.clone().unwrap().state;
        let expected = match state {
            TrialState::Kept => Release::New,
            TrialState::Undone(_) => Release::Former,
            _ => panic!("{state:?} after {:?}", self.deaths),
        };
        let found = (self.package, self.state, self.is_held, self.is_stopped);
        assert_eq!(
            found,
            (expected, expected, false, false),
            "{:?}",
            self.deaths
        );
        state
    }
}

impl Machine for Gateway {
    fn request(&mut self) -> Result<Option<Request>> {
        Ok(self.request)
    }

    fn record(&mut self) -> Option<Record> {
        self.record.clone()
    }

    fn write(&mut self, record: &Record) -> Result<()> {
        self.pass_moment()?;
        self.record = Some(record.clone());
        self.pass_moment()
    }

    fn perform(&mut self, step: Step) -> Result<()> {
        self.pass_moment()?;
        match step {
            Step::RemoveRequest => self.request = None,
            Step::CheckPackage => self.is_checked = true,
            Step::SaveFormerPackage => self.has_former_package = self.package == Release::Former,
            Step::PostGuard => self.is_guarded = true,
            Step::Hold => self.is_held = true,
            Step::Stop => self.is_stopped = true,
            Step::SaveState => {
                self.has_former_state = self.is_stopped && self.state == Release::Former;
            }
            Step::InstallNew => {
                assert!(self.is_checked);
                self.tear(|it| &mut it.package, Release::New)?;
            }
            Step::Start => {
                (self.is_held, self.is_stopped) = (false, false);
                if self.package == Release::New {
                    self.state = Release::New;
                }
            }
            Step::Adopt => {}
            Step::MakeRoom => self.is_full |= self.fills_the_card && !self.is_stopped,
            Step::InstallFormer if self.is_full => bail!("no room"),
            Step::InstallFormer => self.tear(|it| &mut it.package, Release::Former)?,
            Step::RestoreState => {
                assert!(self.is_stopped);
                self.tear(|it| &mut it.state, Release::Former)?;
            }
            Step::CleanUp => {
                (self.is_guarded, self.is_checked) = (false, false);
                (self.has_former_package, self.has_former_state) = (false, false);
            }
        }
        self.pass_moment()
    }

    fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    fn linked_process(&mut self) -> Option<u32> {
        self.link.unwrap()(self.seconds)
    }

    fn was_called(&mut self, _: TrialId, _: u32) -> bool {
        !self.takes_no_calls
    }

    fn pause(&mut self) -> Duration {
        self.seconds += 1;
        Duration::from_secs(self.seconds)
    }
}

#[test]
fn only_a_steady_link_in_time_keeps_the_package() {
    let outcome = |link| Gateway::new(link).settle();
    let undone = TrialState::Undone("the new release had no steady link within 60 s".into());
    assert_eq!(outcome(|_| Some(1)), TrialState::Kept);
    assert_eq!(outcome(|at| (at > 55).then_some(1)), TrialState::Kept);
    assert_eq!(outcome(|_| None), undone);
    assert_eq!(outcome(|at| (at > 65).then_some(1)), undone);
    assert_eq!(outcome(|at| (at % 10 > 0).then_some(1)), undone);
    assert_eq!(outcome(|at| Some(at as u32 / 10)), undone, "a crash loop");
}

#[test]
fn a_gateway_ends_whole_and_running_after_any_two_deaths_or_a_death_and_a_failure() {
    const MOMENTS: usize = 80;
    let links: [fn(u64) -> Option<u32>; 2] = [|_| Some(1), |_| None];
    for link in links {
        let mut undisturbed = Gateway::new(link);
        let best = undisturbed.settle();
        assert!(undisturbed.moment < MOMENTS);
        for (first, second) in (1..MOMENTS).flat_map(|a| (1..MOMENTS).map(move |b| (a, b))) {
            for (deaths, failure) in [(vec![first, second], None), (vec![first], Some(second))] {
                let mut gateway = Gateway::new(link);
                (gateway.deaths, gateway.failure) = (deaths, failure);
                assert!(gateway.settle() != TrialState::Kept || best == TrialState::Kept);
            }
        }
    }
}

#[test]
fn a_release_that_links_but_could_never_be_upgraded_is_undone() {
    let mut gateway = Gateway::new(|_| Some(1));
    gateway.takes_no_calls = true;
    assert!(matches!(gateway.settle(), TrialState::Undone(cause) if cause.contains("no call")));
}

#[test]
fn a_release_that_fills_the_card_cannot_take_the_room_for_the_way_back() {
    let mut gateway = Gateway::new(|_| None);
    gateway.fills_the_card = true;
    assert!(matches!(gateway.settle(), TrialState::Undone(_)));
}

#[test]
fn a_repeated_request_installs_nothing() {
    let mut gateway = Gateway::new(|_| None);
    let request = gateway.request;
    let outcome = gateway.settle();
    gateway.request = request;
    gateway.link = Some(|_| Some(1));
    assert_eq!(gateway.settle(), outcome);
}
