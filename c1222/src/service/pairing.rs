//! Matching a list of answers with the list of requests.

use alloc::vec::Vec;

use super::{Request, Response, ResponseCode};
use crate::{Epsem, ErrorKind, ParseError, Service};

/// Decodes the answers in `reply`, and returns exactly one for each of `requests`, in order.
///
/// A node may send fewer answers than there were requests in two ways:
///
/// - A lone error stands for the whole APDU, and is returned for every request.
/// - The answer to a security service that succeeded may be left out. That shows when the list is
///   one short and a success with data is in its place. It is returned as [`Response::Done`].
///
/// Any other difference in number is [`ErrorKind::AnswerCount`]. Padding after a terminator is
/// allowed here; [`Epsem::services`] reports it.
pub fn pair<'a>(
    requests: &[Request<'_>],
    reply: Epsem<'a>,
) -> Result<Vec<Response<'a>>, ParseError> {
    let answers: Vec<Service<'a>> = reply
        .services()
        .filter(|item| !matches!(item, Err(error) if matches!(error.kind(), ErrorKind::Padding(_))))
        .collect::<Result<_, _>>()?;

    if answers.len() == requests.len() {
        return decode(requests.iter(), &answers);
    }
    if let ([answer], [_, ..]) = (&answers[..], requests)
        && answer.response_code() != Some(ResponseCode::OK)
    {
        return requests
            .iter()
            .map(|request| answer.response_to(request))
            .collect();
    }
    if let Some(silent) = unanswered_security(requests, &answers) {
        let answered = requests[..silent].iter().chain(&requests[silent + 1..]);
        let mut responses = decode(answered, &answers)?;
        responses.insert(silent, Response::Done);
        return Ok(responses);
    }
    let kind = ErrorKind::AnswerCount {
        requests: requests.len(),
        answers: answers.len(),
    };
    let offset = answers.first().map_or(0, Service::origin);
    Err(ParseError::new("service list", offset, kind))
}

fn decode<'a, 'r>(
    requests: impl Iterator<Item = &'r Request<'r>>,
    answers: &[Service<'a>],
) -> Result<Vec<Response<'a>>, ParseError> {
    requests
        .zip(answers)
        .map(|(request, answer)| answer.response_to(request))
        .collect()
}

/// The position of the security service, if it is the one request that has no answer.
fn unanswered_security(requests: &[Request<'_>], answers: &[Service<'_>]) -> Option<usize> {
    let position = requests
        .iter()
        .position(|request| matches!(request, Request::Security { .. }))?;
    let in_its_place = answers.get(position)?;
    let is_data =
        in_its_place.response_code() == Some(ResponseCode::OK) && in_its_place.as_bytes().len() > 1;
    (is_data && answers.len() + 1 == requests.len()).then_some(position)
}
