use amphikey_model::tunnel::{ConnectionRecord, ManagedTunnel};

use super::*;

pub fn a_change_to_a_tunnel_is_one_to_its_device(open: Open<'_>) -> Result<()> {
    let tunnel: ManagedTunnel = serde_json::from_str(
        r#"{"name": "r'tu?", "device": "a", "listen": "udp://[::]:4713", "mode": "deniable",
            "target": "udp://pmu.example:4713", "allow": ["10.0.0.0/8", "2001:db8::/32"]}"#,
    )?;
    let [a, b] = ["a", "b"].map(Name::fixed);
    open().write(|tables| {
        add_key(tables, "a", KeyState::Verified)?;
        add_key(tables, "b", KeyState::Verified)?;
        let changed_by = |change: &dyn Fn() -> Result<()>| {
            let before = tables.fleet_revision()?;
            change()?;
            let changed = tables.changes_since(before)?.into_iter();
            anyhow::Ok(Vec::from_iter(changed.map(|(_, name)| name.to_string())))
        };
        assert_eq!(changed_by(&|| tables.insert_tunnel(&tunnel))?, ["a"]);
        assert_eq!(tables.tunnels_of(&a)?.first(), Some(&tunnel));
        assert_eq!(tables.tunnels_at_hub_port(4713)?.first(), Some(&tunnel));
        assert_eq!(tables.tunnels_after(tunnel.name.as_str(), 9)?, []);

        assert_eq!(changed_by(&|| tables.move_tunnels(&a, &b))?, ["a", "b"]);
        let moved = tables.find_tunnel(&tunnel.name)?.unwrap();
        assert_eq!((&moved.device, tables.tunnels_of(&a)?), (&b, Vec::new()));
        assert_eq!(changed_by(&|| tables.delete_tunnel(&moved))?, ["b"]);
        assert_eq!(tables.count_tunnels()?, 0);
        Ok(())
    })
}

pub fn connections_are_updated_paged_and_deleted_and_leave_no_mark(open: Open<'_>) -> Result<()> {
    let [even, odd] = ["even", "odd"].map(Name::fixed);
    let at = |id: i64| Timestamp::from_microsecond(1000 + id).unwrap();
    let record = |id: i64| ConnectionRecord {
        id,
        tunnel: if id % 2 == 0 { &even } else { &odd }.clone(),
        device: Name::fixed("gone"),
        source: "[::1]:9".into(),
        started_at: at(id),
        counted_at: at(id),
        is_open: true,
        client_bytes: 0,
        target_bytes: 0,
        late_datagrams: 0,
        failure: None,
    };
    let ended = ConnectionRecord {
        counted_at: at(99),
        is_open: false,
        client_bytes: 1 << 40,
        target_bytes: 2,
        late_datagrams: 3,
        failure: Some("it's over".into()),
        ..record(5)
    };
    let mut registry = open();
    registry.write(|tables| {
        tables.put_connections(&Vec::from_iter((0..6).map(record)))?;
        tables.put_connections(std::slice::from_ref(&ended))?;
        let all = (i64::MAX, i64::MAX);
        assert_eq!(
            tables.connections_before(None, all, 2)?,
            [ended.clone(), record(4)]
        );
        assert_eq!(
            tables.connections_before(Some(&odd), (1005, 5), 9)?,
            [3, 1].map(record)
        );

        assert_eq!(tables.connection_start_beyond(None, 6)?, None);
        assert_eq!(tables.connection_start_beyond(Some(&even), 1)?, Some(at(2)));
        assert_eq!(tables.delete_connections_until(Some(&even), at(2), 9)?, 2);
        assert_eq!(tables.delete_connections_until(None, at(4), 1)?, 1);
        let left = tables.connections_before(None, all, 9)?;
        assert_eq!(Vec::from_iter(left.iter().map(|it| it.id)), [5, 4, 3]);
        Ok(())
    })?;
    assert_eq!(registry.read(|tables| tables.last_mark())?, 0);
    Ok(())
}
