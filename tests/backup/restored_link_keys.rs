//! A gateway tells link keys apart by their epochs, and closes a link that stays under an old one.

use amphikey::LinkKey;

use crate::support::backup::Safe;
use crate::support::node::{DEVICE, Node};
use crate::support::rogue::identity;
use crate::support::{LOCALHOST, free_address};

#[test]
fn a_restored_hub_gives_its_new_link_keys_new_epochs() {
    let (hub, spare) = (
        Node::hub(free_address(LOCALHOST), &[]),
        Node::empty(LOCALHOST),
    );
    hub.add_device(
        DEVICE,
        &hub.file("key.pem", identity().public_key().to_pem()),
    );
    let safe = Safe::new();
    safe.restore(&safe.back_up(&hub, &[]), &spare, &[])
        .success();

    let [old, new] = [hub, spare].map(|hub| {
        let path = hub.file("link.pem", "");
        hub.run(&["key", "export-link", DEVICE, "--out", &path])
            .success();
        LinkKey::from_pem(&std::fs::read_to_string(path).unwrap()).unwrap()
    });
    assert_ne!(old.epoch(), new.epoch());
}
