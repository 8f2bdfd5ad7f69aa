//! What a gateway tells its hub about its machine, and what of that needs an operator.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::config::Network;
use crate::management::version::Version;
use crate::status::AlarmKind;

/// The most bytes of encoded vitals.
pub const MAX_VITALS_LEN: usize = 2048;
/// The most alarms, networks and tunnels that vitals name.
const MAX_LISTED: usize = 24;
const MAX_ALARM_LEN: usize = 24;

/// A Raspberry Pi slows itself down hard at this temperature.
const TOO_HOT_CELSIUS: i64 = 85;
const MAX_CLOCK_ERROR_SECONDS: u64 = 300;
/// A disk is nearly full with less than a twentieth free, within these bounds.
const LOW_DISK_MEGABYTES: [u64; 2] = [100, 500];
/// The hub hears of these in other ways, and has alarms of its own for them.
const RAISED_BY_THE_HUB: [AlarmKind; 3] = [
    AlarmKind::Outbox,
    AlarmKind::MessagesLost,
    AlarmKind::DuplicateKey,
];

/// The tags of the encoding.
const CLOCK: u8 = 1;
const UPTIME: u8 = 2;
const DISK: u8 = 3;
const DISK_FREE: u8 = 4;
const TEMPERATURE: u8 = 5;
const OUTBOX: u8 = 6;
const OUTBOX_AGE: u8 = 7;
const RELEASE_KEY: u8 = 8;
const ALARM: u8 = 9;
const NETWORK: u8 = 10;
const UNLISTED_NETWORKS: u8 = 11;
const PACKAGE_VERSION: u8 = 12;
const CLOSED_TUNNEL: u8 = 13;

/// What only a look at a gateway's machine can tell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Machine {
    /// The size of the disk that holds its state folder.
    pub disk_megabytes: Option<u64>,
    pub disk_free_megabytes: Option<u64>,
    /// Null without a sensor.
    pub temperature_celsius: Option<i64>,
    /// Without a pinned release key, it takes no upgrade.
    pub has_release_key: bool,
    /// Null unless the Debian package runs it.
    pub package_version: Option<String>,
}

/// The state of a gateway at one moment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Vitals {
    /// Its wall clock, in Unix seconds.
    #[serde(skip)]
    pub clock: Option<i64>,
    /// How long its service has been running.
    pub uptime_seconds: u64,
    #[serde(flatten)]
    pub machine: Machine,
    pub outbox_messages: u64,
    /// How long the oldest of them has waited.
    pub outbox_oldest_seconds: u64,
    /// The kinds of its alarms.
    pub alarms: Vec<String>,
    /// The networks that the hub's tunnels may use there.
    pub reach: Vec<String>,
    /// How many more networks its reach has.
    pub unlisted_networks: u64,
    /// The ids of the tunnels whose port it cannot open.
    #[serde(skip)]
    pub closed_tunnels: Vec<String>,
}

/// What a hub has heard from one device, and has yet to store.
#[derive(Debug, Clone, PartialEq)]
pub struct Heard {
    pub at: Timestamp,
    pub release: Option<String>,
    pub vitals: Option<Vitals>,
}

/// Why bytes are not [`Vitals`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("its vitals are malformed, or longer than {MAX_VITALS_LEN} bytes")]
pub struct BadVitals;

impl Machine {
    pub fn is_nearly_full(&self) -> bool {
        let [least, most] = LOW_DISK_MEGABYTES;
        let low = (self.disk_megabytes.unwrap_or(0) / 20).clamp(least, most);
        self.disk_free_megabytes.is_some_and(|free| free < low)
    }

    pub fn is_too_hot(&self) -> bool {
        self.temperature_celsius >= Some(TOO_HOT_CELSIUS)
    }
}

impl Vitals {
    /// How far its clock was ahead of the hub's, which heard this at `at`.
    pub fn clock_error(&self, at: Timestamp) -> Option<i64> {
        Some(self.clock?.saturating_sub(at.as_second()))
    }

    /// What needs an operator, in words that follow the gateway's name. They have no figures, so
    /// that an alarm is not logged again with each report.
    pub fn trouble(&self, at: Timestamp) -> Option<String> {
        let error = self.clock_error(at).map_or(0, i64::unsigned_abs);
        let own = [
            (self.machine.is_nearly_full(), "a nearly full disk"),
            (self.machine.is_too_hot(), "overheating"),
            (error > MAX_CLOCK_ERROR_SECONDS, "a wrong clock"),
        ];
        let own = own.iter().filter(|it| it.0).map(|it| it.1.to_owned());
        let is_new = |kind: &&String| RAISED_BY_THE_HUB.iter().all(|it| it.as_str() != *kind);
        let alarms = self.alarms.iter().filter(is_new);
        let all = Vec::from_iter(own.chain(alarms.map(|kind| format!("the alarm `{kind}`"))));
        (!all.is_empty()).then(|| format!("reports {}", all.join(", ")))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let signed = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        let unless_zero = |number: u64| (number > 0).then(|| signed(number));
        let beyond = self.reach.len().saturating_sub(MAX_LISTED) as u64;
        let (machine, unlisted) = (&self.machine, self.unlisted_networks.saturating_add(beyond));
        let numbers = [
            (CLOCK, self.clock),
            (UPTIME, unless_zero(self.uptime_seconds)),
            (DISK, machine.disk_megabytes.map(signed)),
            (DISK_FREE, machine.disk_free_megabytes.map(signed)),
            (TEMPERATURE, machine.temperature_celsius),
            (OUTBOX, unless_zero(self.outbox_messages)),
            (OUTBOX_AGE, unless_zero(self.outbox_oldest_seconds)),
            (RELEASE_KEY, machine.has_release_key.then_some(1)),
            (UNLISTED_NETWORKS, unless_zero(unlisted)),
        ];
        let mut bytes = Vec::new();
        let mut put = |tag: u8, value: &[u8]| {
            if let Ok(len) = u8::try_from(value.len()) {
                bytes.extend([tag, len].iter().chain(value));
            }
        };
        for (tag, number) in numbers {
            if let Some(number) = number {
                let spare_bits = number.leading_zeros().max(number.leading_ones()) - 1;
                put(tag, &number.to_be_bytes()[spare_bits as usize / 8..]);
            }
        }
        if let Some(version) = &machine.package_version {
            put(PACKAGE_VERSION, version.as_bytes());
        }
        for (tag, texts) in [(ALARM, &self.alarms), (NETWORK, &self.reach)] {
            for text in texts.iter().take(MAX_LISTED) {
                put(tag, text.as_bytes());
            }
        }
        let ids = self.closed_tunnels.iter().take(MAX_LISTED);
        ids.flat_map(hex::decode)
            .for_each(|id| put(CLOSED_TUNNEL, &id));
        bytes
    }

    /// Skips the tags that it does not know. The result holds no text but names, networks and a version.
    pub fn parse(mut bytes: &[u8]) -> Result<Self, BadVitals> {
        if bytes.len() > MAX_VITALS_LEN {
            return Err(BadVitals);
        }
        let mut vitals = Self::default();
        while let [tag, len, rest @ ..] = bytes {
            let (value, rest) = rest.split_at_checked((*len).into()).ok_or(BadVitals)?;
            vitals.set(*tag, value).ok_or(BadVitals)?;
            bytes = rest;
        }
        let lists = [&vitals.alarms, &vitals.reach, &vitals.closed_tunnels];
        let is_whole = bytes.is_empty() && lists.iter().all(|it| it.len() <= MAX_LISTED);
        is_whole.then_some(vitals).ok_or(BadVitals)
    }

    fn set(&mut self, tag: u8, value: &[u8]) -> Option<()> {
        let signed = || {
            let (first, rest) = value.split_first().filter(|_| value.len() <= 8)?;
            let first = i64::from(first.cast_signed());
            Some((rest.iter()).fold(first, |number, byte| number << 8 | i64::from(*byte)))
        };
        let count = || u64::try_from(signed()?).ok();
        let text = || str::from_utf8(value).ok();
        let is_kind = |text: &&str| {
            (1..=MAX_ALARM_LEN).contains(&text.len())
                && text.bytes().all(|it| it.is_ascii_lowercase() || it == b'-')
        };
        match tag {
            CLOCK => self.clock = Some(signed()?),
            UPTIME => self.uptime_seconds = count()?,
            DISK => self.machine.disk_megabytes = Some(count()?),
            DISK_FREE => self.machine.disk_free_megabytes = Some(count()?),
            TEMPERATURE => self.machine.temperature_celsius = Some(signed()?),
            OUTBOX => self.outbox_messages = count()?,
            OUTBOX_AGE => self.outbox_oldest_seconds = count()?,
            RELEASE_KEY => self.machine.has_release_key = count()? > 0,
            ALARM => self.alarms.push(text().filter(is_kind)?.into()),
            NETWORK => (self.reach).push(text()?.parse::<Network>().ok()?.to_string()),
            UNLISTED_NETWORKS => self.unlisted_networks = count()?,
            PACKAGE_VERSION => {
                self.machine.package_version = Some(text()?.parse::<Version>().ok()?.to_string())
            }
            CLOSED_TUNNEL => self.closed_tunnels.push(hex::encode(value)),
            _ => {}
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use strum::VariantArray;

    use super::*;

    const NOON: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn well() -> Vitals {
        Vitals {
            clock: Some(NOON.as_second()),
            uptime_seconds: 128,
            machine: Machine {
                disk_megabytes: Some(32_000),
                disk_free_megabytes: Some(500),
                temperature_celsius: Some(-5),
                has_release_key: true,
                package_version: None,
            },
            reach: vec!["10.0.0.0/8".into()],
            ..Vitals::default()
        }
    }

    #[test]
    fn the_encoding_is_that_of_the_specification_and_can_grow() {
        let bytes =
            "01046b49d200 02020080 03027d00 040201f4 0501fb 080101 0a0a31302e302e302e302f38";
        let bytes = hex::decode(bytes.replace(' ', "")).unwrap();
        assert_eq!(well().to_bytes(), bytes);
        let later = [&[200, 2, 7, 7], &bytes[..]].concat();
        assert_eq!(Vitals::parse(&later), Ok(well()));
    }

    #[test]
    fn the_largest_vitals_fit() {
        let kinds = AlarmKind::VARIANTS.iter().map(ToString::to_string);
        let vitals = Vitals {
            alarms: kinds.collect(),
            reach: vec![["1234"; 8].join(":") + "/128"; 100],
            closed_tunnels: vec!["5c1f0e9a77b2d034".into(); 256],
            ..well()
        };
        let parsed = Vitals::parse(&vitals.to_bytes()).unwrap();
        assert_eq!(parsed.alarms, vitals.alarms);
        assert_eq!((parsed.reach.len(), parsed.unlisted_networks), (24, 76));
        assert_eq!(parsed.closed_tunnels, vitals.closed_tunnels[..24]);
    }

    #[test]
    fn a_device_gets_no_text_or_bulk_through() {
        for bytes in [
            b"\x09\x04\x1b[2J".to_vec(),
            b"\x0a\x03<b>".to_vec(),
            b"\x0c\x041<b>".to_vec(),
            b"\x09\x01a".repeat(MAX_LISTED + 1),
            [200, 0].repeat(MAX_VITALS_LEN),
            vec![DISK, 1, 0xff],
            vec![CLOCK, 2, 1],
            vec![CLOCK],
        ] {
            assert_eq!(Vitals::parse(&bytes), Err(BadVitals), "{bytes:?}");
        }
    }

    #[test]
    fn only_what_needs_an_operator_is_trouble() {
        let mut vitals = well();
        vitals.alarms = vec!["messages-lost".into()];
        assert_eq!(vitals.trouble(NOON), None);
        vitals.machine.disk_free_megabytes = Some(499);
        vitals.machine.temperature_celsius = Some(85);
        vitals.clock = Some(i64::MIN);
        vitals.alarms.push("storage".into());
        assert_eq!(
            vitals.trouble(NOON).unwrap(),
            "reports a nearly full disk, overheating, a wrong clock, the alarm `storage`"
        );
    }

    proptest! {
        #[test]
        fn any_number_comes_back(number: i64, shift in 0..64) {
            let vitals = Vitals { clock: Some(number >> shift), ..well() };
            prop_assert_eq!(Vitals::parse(&vitals.to_bytes()), Ok(vitals));
        }
    }
}
