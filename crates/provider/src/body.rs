//! Reads requests' bodies within a fixed amount of memory.

use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// Any connection may send this much. So most reviews never wait, and an idle client reserves nothing.
const FREE_BYTES: usize = 64 << 10;
/// Bodies up to this size, such as most Helm releases, do not queue behind larger ones.
const MEDIUM_BYTES: usize = 2 << 20;
/// The API server accepts 3 MiB. A review holds an object twice, and quoting it as a key adds more.
const MOST_BYTES: usize = 12 << 20;

/// How many bytes of bodies may be in hand at once. Each takes up to three times its size in all.
pub struct Budget {
    medium: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

/// A share of the budget, which is given back when this is dropped.
pub type Reservation = Option<OwnedSemaphorePermit>;

pub enum BodyError {
    TooLarge,
    /// Until the deadline, other bodies took all of the budget.
    Busy,
    /// It broke off, or had not arrived by the deadline.
    Incomplete,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            medium: Semaphore::new(8 * MEDIUM_BYTES).into(),
            large: Semaphore::new(2 * MOST_BYTES).into(),
        }
    }
}

impl Budget {
    /// A body that has to wait is left unread, so it is the client that holds it meanwhile.
    pub async fn read(
        &self,
        mut body: Incoming,
        deadline: Instant,
    ) -> Result<(Vec<u8>, Reservation), BodyError> {
        let length = body.size_hint().exact().map_or(Ok(MOST_BYTES), usize::try_from);
        let length =
            length.ok().filter(|&length| length <= MOST_BYTES).ok_or(BodyError::TooLarge)?;
        let mut bytes = Vec::new();
        if read_to_end(&mut body, &mut bytes, FREE_BYTES).await? {
            return Ok((bytes, None));
        }
        let pool = if length <= MEDIUM_BYTES { &self.medium } else { &self.large };
        let queued =
            pool.clone().acquire_many_owned(length.try_into().map_err(|_| BodyError::TooLarge)?);
        let Ok(Ok(reservation)) = timeout_at(deadline, queued).await else {
            // A client that is still sending would see a reset, and not the reply.
            while let Some(Ok(_)) = body.frame().await {}
            return Err(BodyError::Busy);
        };
        bytes.reserve_exact(length.saturating_sub(bytes.len()));
        let rest = timeout_at(deadline, read_to_end(&mut body, &mut bytes, MOST_BYTES)).await;
        if rest.map_err(|_| BodyError::Incomplete)?? {
            Ok((bytes, Some(reservation)))
        } else {
            Err(BodyError::TooLarge)
        }
    }
}

/// Returns false, with the rest unread, once there are more than `most` bytes.
async fn read_to_end(
    body: &mut Incoming,
    bytes: &mut Vec<u8>,
    most: usize,
) -> Result<bool, BodyError> {
    while let Some(frame) = body.frame().await {
        if let Some(data) = frame.map_err(|_| BodyError::Incomplete)?.data_ref() {
            bytes.extend_from_slice(data);
        }
        if bytes.len() > most {
            return Ok(false);
        }
    }
    Ok(true)
}
