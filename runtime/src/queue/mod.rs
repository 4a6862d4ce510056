//! Durable work, for sending and receiving alike: claim, lease, retry, fairness.
//!
//! One task (`engine`) makes every commit. Each takes whatever is waiting (new events, results,
//! claims), so a lone event is not delayed and a crowd shares one sync of the disk. `lanes` decides
//! whose turn it is; `watch` finds work that this process did not make itself.

mod batch;
mod engine;
mod lanes;
mod schedule;
mod timers;
mod unrecorded;
mod watch;
mod workers;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};

pub use self::lanes::Limits;
pub use self::schedule::Schedule;
use crate::store::{Arrival, Attempt, Claimed, Finished, Job, Lane, NewEvent, Outcome, Store};
use crate::{Clock, Error};

/// How long a claim lasts unless renewed. With [`TICK`], it bounds the wait for a dead process's work.
const LEASE: Duration = Duration::from_secs(20);
/// How often leases are renewed, and the store is searched for due work.
const TICK: Duration = Duration::from_secs(5);

/// Runs one kind of job.
#[async_trait]
pub trait Worker: Send + Sync + 'static {
    /// How much it may take on at once.
    fn limits(&self) -> Limits;

    /// Runs a job, and says what came of it. An error or a panic records nothing: the job is taken
    /// up again when its lease ends, a bounded number of times.
    async fn run(&self, claimed: &Claimed) -> Result<(Option<Attempt>, Outcome), Error>;
}

type Reply<T> = oneshot::Sender<Result<T, Error>>;

enum Message {
    Start(Vec<(String, Arc<dyn Worker>)>),
    Emit(NewEvent, Reply<String>),
    Receive(Vec<Arrival>, Reply<Vec<bool>>),
    /// These lanes have a job that is due at that time.
    Due(Vec<(Lane, Timestamp)>),
    Finished(Finished),
    Abandoned(Job),
    WhenIdle(Reply<()>),
    Stop,
}

/// A handle on the queue. Clones share it.
#[derive(Clone)]
pub struct Queue {
    messages: mpsc::UnboundedSender<Message>,
    store: Arc<dyn Store>,
    clock: Clock,
    /// When the last commit failed, unless one has succeeded since.
    failed_at: Arc<Mutex<Option<Instant>>>,
}

impl Queue {
    /// Starts storing work. None is run until [`start`](Self::start).
    pub(crate) fn spawn(store: Arc<dyn Store>, clock: Clock) -> Self {
        let (messages, inbox) = mpsc::unbounded_channel();
        let queue = Self {
            messages,
            store,
            clock,
            failed_at: Arc::default(),
        };
        let engine = engine::Engine::new(queue.clone(), inbox).run();
        if queue.store.blocks() {
            on_own_thread(engine);
        } else {
            tokio::spawn(engine);
        }
        queue
    }

    pub(crate) fn start(&self, workers: Vec<(String, Arc<dyn Worker>)>) {
        self.tell(Message::Start(workers));
    }

    /// Stores an event and its deliveries, and returns its id once they are on disk.
    pub async fn emit(&self, event: NewEvent) -> Result<String, Error> {
        self.ask(|reply| Message::Emit(event, reply)).await
    }

    /// Stores `arrivals`, all or none, and says of each whether it is new once they are on disk.
    pub async fn receive(&self, arrivals: Vec<Arrival>) -> Result<Vec<bool>, Error> {
        self.ask(|reply| Message::Receive(arrivals, reply)).await
    }

    /// Says that `lanes` gained jobs by another way than this queue.
    pub fn wake(&self, lanes: impl IntoIterator<Item = Lane>) {
        let due = lanes.into_iter().map(|lane| (lane, Timestamp::MIN));
        self.tell(Message::Due(due.collect()));
    }

    /// Whether the engine runs, and is not failing to commit.
    pub(crate) fn is_healthy(&self) -> bool {
        let failed_at = *self.failed_at.lock().expect("never poisoned");
        !self.messages.is_closed() && failed_at.is_none_or(|at| at.elapsed() > TICK)
    }

    /// Waits until everything that is due has been run and recorded, or the store has refused.
    pub(crate) async fn settle(&self) -> Result<(), Error> {
        let mut cursor = watch::scan(self, String::new()).await?;
        while !cursor.is_empty() {
            cursor = watch::scan(self, cursor).await?;
        }
        self.ask(Message::WhenIdle).await
    }

    /// Takes on no more jobs, and waits for the running ones to be recorded.
    pub(crate) async fn stop(&self) {
        self.tell(Message::Stop);
        self.messages.closed().await;
    }

    fn tell(&self, message: Message) {
        // Once the engine has stopped, what is left is in the store for the next start.
        let _ = self.messages.send(message);
    }

    async fn ask<T>(&self, message: impl FnOnce(Reply<T>) -> Message) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        self.tell(message(reply));
        let stopped = |_| Error::Storage("the app is shutting down".into());
        answer.await.map_err(stopped)?
    }
}

/// Runs `engine` where it may block. Like a task, it ends when the runtime does.
fn on_own_thread(engine: impl Future<Output = ()> + Send + 'static) {
    let (mut runtime_lives, runtime_ended) = oneshot::channel::<()>();
    tokio::spawn(async move { runtime_lives.closed().await });
    let runtime = tokio::runtime::Handle::current();
    tokio::task::spawn_blocking(move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                _ = runtime_ended => {}
                () = engine => {}
            }
        });
    });
}
