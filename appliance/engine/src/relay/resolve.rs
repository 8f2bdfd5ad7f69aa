//! A resolve for a meter that we route is answered with our own address, so that nobody dials
//! around the gateway.

use std::net::SocketAddr;

use amphikey_model::policy::Inspected;
use c1222::{EpsemBuf, NativeAddress, Response, ResponseCode, ResponseControl};

use super::{Context, Relay};
use crate::sockets::ConnectionId;

impl Relay {
    /// Returns whether the message was such a resolve.
    pub(super) fn answer_resolve(
        &mut self,
        id: ConnectionId,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) -> bool {
        let Some(routed) = routed_titles(message, cx).filter(|routed| routed.contains(&true))
        else {
            return false;
        };
        let Some(own) = self.connections.own_address(id, cx.ports) else {
            return false;
        };
        let address =
            NativeAddress::from(SocketAddr::new(own.ip().to_canonical(), own.port())).to_vec();

        let mut epsem = EpsemBuf::new();
        for is_routed in &routed {
            let response = if *is_routed {
                Response::Resolve {
                    native_address: &address,
                }
            } else {
                Response::error(ResponseCode::UAT)
            };
            if epsem.push_response(&response).is_err() {
                return false;
            }
        }
        let is_wanted = match message.response_control() {
            ResponseControl::Always => true,
            ResponseControl::OnError => routed.contains(&false),
            ResponseControl::Never => false,
        };
        if is_wanted {
            self.write(
                id,
                message
                    .apdu
                    .reply(message.apdu.calling_invocation_id, epsem.as_epsem())
                    .to_vec(),
                cx,
            );
        }
        true
    }
}

/// For a cleartext APDU of nothing but resolves, whether each is for a meter that we route.
fn routed_titles(message: &Inspected<'_>, cx: &Context<'_>) -> Option<Vec<bool>> {
    let is_routed = |title| {
        cx.directory
            .device_of_meter(&cx.directory.absolute(title))
            .is_some()
    };
    Some(message.resolves()?.into_iter().map(is_routed).collect())
}
