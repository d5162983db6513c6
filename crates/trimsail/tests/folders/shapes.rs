//! The flags for exact sizes, and how reruns treat them.

use crate::scratch::*;

#[test]
fn each_part_of_a_shape_makes_an_output_stale_and_another_name_for_it_does_not() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    let mut flags = String::new();
    for more in ["", " --width 40", " --height 40", " --fit contain", " --position top", " --background red", " --trim"]
    {
        flags += more;
        assert_eq!(scratch.run(&format!("convert a.jpg{flags}")).outcomes(), ["success"], "{flags}");
    }
    let same = "convert a.jpg --trim --width 40 --height 40 --fit contain --position 50%,0% --background #f00";
    let before = scratch.files();
    assert_eq!(scratch.run(same).report["skipped"], 1);
    assert!(scratch.files() == before);
}

#[test]
fn enlarging_is_warned_of_and_written_though_it_is_larger() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    let run = scratch.run("convert a.jpg --width 640 --format png");
    assert!(run.warns_of("enlarged to reach 640x480") && run.outcomes() == ["success"]);
}

#[test]
fn bad_values_are_refused_by_the_name_of_their_flag() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    for flags in [
        "--width 0",
        "--width -3",
        "--width 9000000",
        "--height 1.5",
        "--fit crop --width 9",
        "--fit cover",
        "--position middle --width 9",
        "--position 120%,0% --width 9",
        "--position top",
        "--background blurple",
        "--trim=4",
    ] {
        let output = scratch.command(&format!("convert a.jpg {flags}")).output().unwrap();
        let (said, flag) = (String::from_utf8(output.stderr).unwrap(), flags.split([' ', '=']).next().unwrap());
        assert!(output.status.code() == Some(2) && said.contains(&flag[2..]), "{flags}: {said}");
    }
    assert_eq!(scratch.names(), ["a.jpg"]);
}
