//! Answers a Resolve for a routed meter with our own address, so that nobody bypasses the gateway.

use std::net::SocketAddr;

use amphikey_model::policy::Inspected;
use c1222::{EpsemBuf, NativeAddress, Response, ResponseCode, ResponseControl};

use super::{Context, Relay};
use crate::directory::Directory;
use crate::sockets::ConnectionId;

impl Relay {
    /// Returns whether the message was such a resolve.
    pub fn answer_resolve(
        &mut self,
        id: ConnectionId,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) -> bool {
        let routed = routed_titles(message, cx.directory);
        let Some(routed) = routed.filter(|routed| routed.contains(&true)) else {
            return false;
        };
        let Some(own) = self.connections.own_address(id, cx.ports) else {
            return false;
        };
        let address =
            NativeAddress::from(SocketAddr::new(own.ip().to_canonical(), own.port())).to_vec();

        let mut epsem = EpsemBuf::new();
        for is_routed in &routed {
            let native_address = &address;
            let response = match is_routed {
                true => Response::Resolve { native_address },
                false => Response::error(ResponseCode::UAT),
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
            let reply = (message.apdu).reply(message.apdu.calling_invocation_id, epsem.as_epsem());
            self.write(id, reply.to_vec(), cx);
        }
        true
    }
}

/// For a cleartext APDU that holds only Resolves, whether each names a meter that we route.
fn routed_titles(message: &Inspected<'_>, directory: &Directory) -> Option<Vec<bool>> {
    let device = |title| directory.device_of_meter(&directory.absolute(title));
    let titles = message.resolves()?.into_iter();
    Some(titles.map(|title| device(title).is_some()).collect())
}
