use crate::sandbox::{Sandbox, WALK};

/// The text of a picture, which must be well-formed.
fn labels(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    assert!(!svg.contains("NaN") && !svg.contains("<script"));
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().into()).collect()
}

/// The path of the first run: each command with its point.
fn path(svg: &str) -> Vec<(char, f64, f64)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let title = document
        .descendants()
        .find(|node| node.has_tag_name("title"))
        .unwrap();
    let data = title.next_sibling().unwrap().attribute("d").unwrap();
    let points = data
        .split(['M', 'L'])
        .skip(1)
        .map(|point| point.split_once(' ').unwrap());
    let commands = data.chars().filter(char::is_ascii_uppercase);
    commands
        .zip(points)
        .map(|(command, (x, y))| (command, x.parse().unwrap(), y.parse().unwrap()))
        .collect()
}

#[test]
fn views_keep_proportions_and_point_the_right_way() {
    let sandbox = Sandbox::new();
    sandbox.import("2d", "tick,x,y\n0,0,0\n1,40,10\n", "");
    sandbox.import("3d", "tick,x,y,z\n0,0,0,0\n1,20,10,40\n", "");
    for (arguments, slope, axis) in [
        ("2d", 0.25, "y (px)"),
        ("3d", 2.0, "z (m)"),
        ("3d --view side", -0.25, "y (m)"),
    ] {
        let svg = sandbox.ok(&format!("plot -o - {arguments}"));
        let path = path(&svg);
        let (across, down) = (path[1].1 - path[0].1, path[1].2 - path[0].2);
        assert!(
            across > 100.0 && (down / across - slope).abs() < 0.01,
            "{arguments}: {path:?}"
        );
        assert!(labels(&svg).contains(&axis.into()));
    }
}

#[test]
fn a_teleport_draws_no_line() {
    let sandbox = Sandbox::new();
    sandbox.import("a.ghost", "tick,x,y\n0,0,0\n1,10,0\n2,90,0\n3,100,0\n", "");
    let commands: String = path(&sandbox.ok("plot a.ghost -o -"))
        .iter()
        .map(|step| step.0)
        .collect();
    assert!(commands.starts_with("MLML"), "{commands}");
}

#[test]
fn many_runs_make_a_heat_map_that_counts_each_run_once() {
    let sandbox = Sandbox::new();
    sandbox.import("a", "tick,x,y\n0,0,0\n50,0,0\n60,90,30\n70,0,0\n", "");
    let svg = sandbox.ok(&format!("plot -o - {}", "a ".repeat(128)));
    let labels = labels(&svg);
    assert_eq!(labels[0], "128 runs");
    let legend = labels
        .iter()
        .skip_while(|label| !label.starts_with("Runs through"));
    let counts: Vec<u32> = legend.filter_map(|label| label.parse().ok()).collect();
    assert_eq!(counts, [1, 2, 4, 8, 16, 32, 64]);
}

#[test]
fn files_that_do_not_fit_are_named_and_the_rest_drawn() {
    let sandbox = Sandbox::new();
    sandbox.import("flat", WALK, "");
    sandbox.import("deep", "tick,x,y,z\n0,1,2,3\n", "");
    let output = sandbox.run("plot flat deep in.csv -o out.svg");
    assert_eq!(output.code, 1);
    assert!(
        output.errors.contains("deep: 2D and 3D") && output.errors.contains("in.csv: not a ghost")
    );
    assert_eq!(
        labels(&String::from_utf8(sandbox.read("out.svg")).unwrap())[0],
        "1 run"
    );
}

#[test]
fn a_still_run_with_markup_in_its_level_is_drawn() {
    let sandbox = Sandbox::new();
    sandbox.save("a&b", &crate::export::rich());
    for style in ["paths", "heat"] {
        let labels = labels(&sandbox.ok(&format!("plot a&b -o - --style {style}")));
        assert!(labels[0].contains("</title>"), "{labels:?}");
    }
}
