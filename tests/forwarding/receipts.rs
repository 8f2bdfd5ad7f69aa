//! Who must sign what and when, and what happens to a peer that does not.

use amphikey::Mode;
use amphikey_c1222::Envelope;

use crate::support::apdu::{self, encrypted};
use crate::support::eventually;
use crate::support::foreign::Peer;
use crate::support::rogue::{RogueHub, TICKET};

#[test]
fn hanging_up_does_not_erase_what_was_delivered() {
    let meter = Peer::silent();
    let (mut hub, field) = RogueHub::with_field("");
    let rules = r#"[{"action": "authenticated", "sign": "within-a-second"}]"#;
    let policy = hub.assign(Mode::Authenticated, &meter.url(), rules);
    hub.send(
        Mode::Authenticated,
        &Envelope::Request {
            ticket: TICKET,
            policy,
            listener: "default",
            apdu: &encrypted(&apdu::command(1)),
        },
    );
    meter.wait_for(1);
    drop(hub);

    field.wait_for_log("receipt missing for 1 message(s)");
    let kept = eventually("the evidence", || {
        field.json(&["evidence", "list"]).get(0).cloned()
    });
    assert_eq!([&kept["signed"], &kept["accepted"]], [false, true]);
}
