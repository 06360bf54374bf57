//! The standard pull request: 200 Python files of 100 lines, with 20 lines rewritten in 10 or 100.

use serde_json::json;

use crate::{
    repeated,
    review::{ATLASBOT, Bot, Review},
    shop::{self, Change, Shop},
    sim::model::{Ask, Reply},
    table::{Table, kb, median, mib, percent, seconds},
};

const SIZES: [usize; 2] = [10, 100];

/// One bot at one size.
struct Trial {
    change: Change,
    /// Each of a pull request of its own.
    reviews: Vec<Review>,
    /// The last event once more, on another runner.
    again: Review,
}

/// By bot and then by size. Ours come first.
struct Trials(Vec<[Trial; 2]>);

/// A figure for each of the sizes.
type Pair = [f64; 2];

/// A figure as each bot's column shows it, and as numbers.
struct Row {
    cells: Vec<String>,
    pairs: Vec<Pair>,
}

/// With peers, our CPU and memory are held to those of the first.
pub fn table(peers: &[Bot]) -> Table {
    let bots = [&[ATLASBOT], peers].concat();
    let trials = Trials(bots.iter().map(|bot| SIZES.map(|size| trial(bot, size))).collect());
    let names = bots.iter().map(|bot| bot.name);
    let mut table = Table::new(&Vec::from_iter(["10 / 100 files"].into_iter().chain(names)));
    let count = |figure: f64| figure.to_string();

    let cpu = trials.row(|review| review.cost.cpu, seconds);
    let peak = trials.row(|review| review.cost.peak_mib, mib);
    let ((cpu_target, cpu_limit), (peak_target, peak_limit)) = match peers {
        [] => (("0.3 s".to_owned(), [0.3; 2]), ("40 MiB".to_owned(), [40.0; 2])),
        [rival, ..] => {
            let (name, [few, many]) = (rival.name, cpu.pairs[1]);
            (
                (format!("1 / 1.5 times that of {name}"), [few, 1.5 * many]),
                (format!("That of {name}"), peak.pairs[1]),
            )
        }
    };
    table.judge("CPU", &cpu.cells, &cpu_target, cpu.is_at_most(cpu_limit));
    let own = trials.row(|review| review.cost.own_cpu, seconds);
    table.show("CPU, less the commands that it runs", &own.cells);
    table.judge("Peak memory", &peak.cells, &peak_target, peak.is_at_most(peak_limit));

    let calls = trials.row(|review| review.calls.len() as f64, count);
    table.judge("GitHub API calls", &calls.cells, "10 / 11", calls.is_at_most([10.0, 11.0]));
    table.show("Git's requests", &trials.row(|review| review.git.requests as f64, count).cells);

    table.show("Model calls", &trials.row(|review| review.sent.0.len() as f64, count).cells);
    let sent = trials.row(|review| review.sent.bytes(), kb);
    table.judge("Sent to the model", &sent.cells, "75 kB / 600 kB", sent.is_at_most([75e3, 600e3]));
    let prefix = trials.row(|review| review.sent.repeated(), percent);
    table.judge("Repeated prefix", &prefix.cells, "At least 50%", prefix.is_at_least([0.5; 2]));
    let read = trials.row_of(|trial| trial.reviews[0].sent.files_of(&trial.change) as f64, count);
    let all = SIZES.map(|size| size as f64);
    table.judge("Files that the model received", &read.cells, "All", read.is_at_least(all));
    let again = trials.row_of(|trial| trial.again.sent.0.len() as f64, count);
    table.judge(
        "Model calls on the same event again",
        &again.cells,
        "0",
        again.is_at_most([0.0; 2]),
    );
    table
}

fn trial(bot: &Bot, size: usize) -> Trial {
    let (change, mut last) = (Change::standard(size), None);
    let reviews = repeated(|| {
        let shop = Shop::standard();
        let pull = shop.pull(&change);
        let (shop, event, pull) = last.insert((shop, pull.opened(), pull));
        bot.handle(shop, pull, event)
    });
    let (shop, event, pull) = last.unwrap();
    Trial { change, reviews, again: bot.handle(&shop, &pull, &event) }
}

impl Trials {
    /// The median of a figure that each review has.
    fn row(&self, figure: fn(&Review) -> f64, show: fn(f64) -> String) -> Row {
        self.row_of(|trial| median(trial.reviews.iter().map(figure)), show)
    }

    fn row_of(&self, figure: impl Fn(&Trial) -> f64, show: fn(f64) -> String) -> Row {
        let pairs = Vec::from_iter(self.0.iter().map(|sizes| sizes.each_ref().map(&figure)));
        Row { cells: pairs.iter().map(|pair| pair.map(show).join(" / ")).collect(), pairs }
    }
}

impl Row {
    fn is_at_most(&self, limits: Pair) -> bool {
        self.pairs[0].iter().zip(limits).all(|(ours, limit)| *ours <= limit)
    }

    fn is_at_least(&self, limits: Pair) -> bool {
        self.pairs[0].iter().zip(limits).all(|(ours, limit)| *ours >= limit)
    }
}

/// A review that has something to say, and then a push that changes one of its 100 files.
pub fn push() -> Table {
    let (shop, change, follow_up) = (Shop::standard(), Change::standard(100), Change::follow_up());
    let (bot, pull) = (Bot { answer: one_finding, ..ATLASBOT }, shop.pull(&change));
    let first = bot.handle(&shop, &pull, &pull.opened()).having_read(&change);
    let second = bot.handle(&shop, &pull, &follow_up.push_to(&pull)).having_read(&follow_up);
    assert_eq!(pull.threads().len(), 1, "the finding is posted once");

    let mut table = Table::new(&["100 files, one finding", "First review", "One-file push"]);
    let [calls, bytes] = [
        [&first, &second].map(|review| review.calls.len().to_string()),
        [&first, &second].map(|review| kb(review.sent.bytes())),
    ];
    table.judge("GitHub API calls", &calls, "11 for the first", first.calls.len() <= 11);
    let met = second.sent.bytes() <= first.sent.bytes() / 10.0;
    table.judge("Sent to the model", &bytes, "A tenth for the push", met);
    table
}

fn one_finding(ask: &Ask) -> Reply {
    const MODULE: usize = 7;
    if ask.role != "correctness" || !ask.text.contains(&Change::standard(100).serial(MODULE, 44)) {
        return Reply::neutral(ask);
    }
    Reply::findings(json!([{
        "severity": "MEDIUM",
        "path": shop::path(MODULE),
        "line": 45,
        "title": "The total grows without a bound",
        "body": "Each step doubles it.",
    }]))
}
