//! What holds for every value: it survives encoding, any cutting and any order.

use std::time::Duration;

use amphikey_testkit::seeded;
use c1222::security::Session;
use c1222::segment::{Reassembler, split};
use c1222::service::{Indices, Password, TableData, UserName, pair};
use c1222::{
    AeQualifier, ApTitle, Apdu, Authentication, EpsemBuf, Framer, InvocationId, Request, Response,
    SecurityMode, TableId,
};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{context, request_apdu, write_apdu};

/// Of every width, since that decides the length of the encoding.
fn number() -> impl Strategy<Value = u32> {
    (any::<u32>(), 0..32).prop_map(|(bits, shift)| bits >> shift)
}

/// One arc may be as wide as a UUID. With more, a title could be too long.
fn title() -> impl Strategy<Value = ApTitle> {
    (
        prop_oneof![Just(""), Just("1.3"), Just("2.999")],
        vec(number(), 1..8),
        option::of((any::<u128>(), 0..128).prop_map(|(bits, shift)| bits >> shift)),
    )
        .prop_map(|(root, arcs, wide)| {
            let arcs = arcs.into_iter().map(u128::from).chain(wide);
            let arcs: String = arcs.map(|arc| format!(".{arc}")).collect();
            format!("{root}{arcs}").parse().unwrap()
        })
}

/// Lengths on both sides of those where BER takes another byte.
fn data() -> impl Strategy<Value = TableData<'static>> {
    vec(any::<u8>(), 0..300).prop_map(TableData::new)
}

fn request() -> impl Strategy<Value = Request<'static>> {
    let table = || any::<u16>().prop_map(TableId);
    let indices = vec(any::<u16>(), 1..=9).prop_map(|all| Indices::new(&all).unwrap());
    let user = "[a-z]{0,10}".prop_map(|name| UserName::new(name.as_bytes()).unwrap());
    let password = vec(any::<u8>(), 0..=20).prop_map(|bytes| Password::new(&bytes).unwrap());
    prop_oneof![
        Just(Request::Identify),
        any::<u8>().prop_map(|seconds| Request::Wait { seconds }),
        table().prop_map(|table| Request::FullRead { table }),
        (table(), 0..1_u32 << 24, any::<u16>()).prop_map(|(table, offset, count)| {
            Request::OffsetRead {
                table,
                offset,
                count,
            }
        }),
        (table(), indices, any::<u16>()).prop_map(|(table, indices, count)| Request::IndexRead {
            table,
            indices,
            count
        }),
        (table(), data()).prop_map(|(table, data)| Request::FullWrite { table, data }),
        (table(), 0..1_u32 << 24, data()).prop_map(|(table, offset, data)| Request::OffsetWrite {
            table,
            offset,
            data
        }),
        (any::<u16>(), user, any::<u16>()).prop_map(|(user_id, user, idle_timeout)| {
            Request::Logon {
                user_id,
                user,
                idle_timeout,
            }
        }),
        (password, any::<Option<u16>>())
            .prop_map(|(password, user_id)| Request::Security { password, user_id }),
    ]
}

fn requests_of<'a>(apdu: &Apdu<'a>) -> Vec<Request<'a>> {
    let services = apdu.epsem().unwrap().services();
    services
        .map(|service| service.unwrap().request().unwrap())
        .collect()
}

/// Each segment of an APDU, some of them twice and cut to another size, in any order.
fn segments() -> impl Strategy<Value = (Vec<u8>, Vec<Vec<u8>>)> {
    (300..3000_usize, 48..300_usize, 48..300_usize, 0..4_usize).prop_flat_map(
        |(len, size, other_size, repeats)| {
            let apdu = write_apdu(1, len);
            let cut = |size| split(&apdu, size).unwrap().map(Vec::from);
            let pieces: Vec<_> = cut(size).chain(cut(other_size).take(repeats)).collect();
            (Just(apdu), Just(pieces).prop_shuffle())
        },
    )
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn an_apdu_reads_back_as_it_was_built(
        [application, called, calling] in [option::of(title()), option::of(title()), option::of(title())],
        (id, answered, qualifier) in (number(), option::of(number()), option::of(number())),
        authentication in option::of((any::<u8>(), any::<u32>())),
        requests in vec(request(), 1..5),
    ) {
        let epsem = EpsemBuf::from_requests(&requests).unwrap();
        let mut apdu = Apdu::new(id.into(), c1222::Payload::Epsem(epsem.as_epsem()));
        apdu.context = application.as_ref().filter(|it| !it.is_relative()).map(ApTitle::as_oid);
        apdu.called_ap_title = called.as_ref().map(ApTitle::as_oid);
        apdu.calling_ap_title = calling.as_ref().map(ApTitle::as_oid);
        apdu.called_invocation_id = answered.map(InvocationId::new);
        apdu.calling_ae_qualifier = qualifier.map(AeQualifier::new);
        apdu.authentication = authentication
            .map(|(key_id, iv)| Authentication::C1222 { key_id: Some(key_id), iv: Some(iv) });

        let encoded = apdu.to_vec();
        let parsed = Apdu::parse(&encoded).unwrap();
        prop_assert_eq!(parsed, apdu);
        prop_assert_eq!(apdu.encoded_len(), encoded.len());
        prop_assert_eq!(requests_of(&parsed), requests);
    }

    #[test]
    fn answers_read_back_beside_their_requests(tables in vec(data(), 1..5)) {
        let requests = vec![Request::DefaultRead; tables.len()];
        let responses: Vec<_> = tables.into_iter().map(Response::Read).collect();
        let mut epsem = EpsemBuf::new();
        responses.iter().for_each(|response| epsem.push_response(response).unwrap());
        prop_assert_eq!(pair(&requests, epsem.as_epsem()).unwrap(), responses);
    }

    #[test]
    fn titles_sort_by_the_values_of_their_arcs(titles in vec(title(), 2..40)) {
        let (mut by_order, mut by_arcs) = (titles.clone(), titles);
        by_order.sort();
        by_arcs.sort_by_key(|title| (title.is_relative(), Vec::from_iter(title.as_oid().arcs())));
        prop_assert_eq!(by_order, by_arcs);
    }

    #[test]
    fn a_title_reads_back_from_its_text(title in title()) {
        prop_assert_eq!(title.to_string().parse(), Ok(title));
    }

    #[test]
    fn what_is_sealed_opens_as_it_was(
        requests in vec(request(), 1..4),
        mode in prop_oneof![Just(SecurityMode::Authenticated), Just(SecurityMode::Encrypted)],
        (own_iv, peer_iv) in any::<(u32, u32)>(),
    ) {
        let plain = request_apdu(1, &requests);
        let (context, apdu) = (context(), Apdu::parse(&plain).unwrap());
        let sealed = context.seal_in_session(&apdu, mode, &Session::new(own_iv, peer_iv)).unwrap();
        let opened = context.open_in_session(&sealed, &mut Session::new(peer_iv, own_iv)).unwrap();
        prop_assert_eq!(requests_of(&opened.apdu()), requests);
    }

    #[test]
    fn a_stream_gives_the_same_apdus_wherever_it_is_cut(
        lens in vec(0..400_usize, 1..6),
        cuts in vec(any::<Index>(), 0..200),
    ) {
        let apdus: Vec<_> = lens.into_iter().map(|len| write_apdu(1, len)).collect();
        let stream = apdus.concat();
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(stream.len())).collect();
        cuts.extend([0, stream.len()]);
        cuts.sort_unstable();

        let (mut framer, mut framed) = (Framer::new(), Vec::new());
        for ends in cuts.windows(2) {
            let mut read = &stream[ends[0]..ends[1]];
            while let Some(apdu) = framer.next_apdu(&mut read).unwrap() {
                framed.push(apdu.to_vec());
            }
        }
        prop_assert_eq!((framed, framer.finish()), (apdus, Ok(())));
    }

    #[test]
    fn segments_join_in_any_order_and_overlap((apdu, pieces) in segments()) {
        let mut reassembler = Reassembler::default();
        let joined = pieces.iter().find_map(|piece| {
            reassembler.push(&Apdu::parse(piece).unwrap(), Duration::ZERO).unwrap()
        });
        prop_assert_eq!((joined, reassembler.pending()), (Some(apdu), 0));
    }
}
