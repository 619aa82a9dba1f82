//! The emulator's build cache, which contains code that will be run.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use crate::project::{Project, assert_exit_status};

fn build_bench_command(project: &Project) -> Command {
    let mut command = project.build_command("bench twice.toml");
    command.env("OGDSL_CACHE", project.get_path("cache"));
    command
}

fn list_entries(project: &Project) -> Vec<PathBuf> {
    fs::read_dir(project.get_path("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn concurrent_runs_share_the_cache() {
    let project = Project::new();
    let output = thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(|| assert_exit_status(0, &mut build_bench_command(&project)).stdout))
            .map(|run| run.join().unwrap())
    });
    let [library] = &list_entries(&project)[..] else { panic!("{:?}", list_entries(&project)) };
    let built = library.metadata().unwrap().modified().unwrap();
    let again = assert_exit_status(0, &mut build_bench_command(&project)).stdout;
    assert!(output.iter().all(|first| *first == again));
    assert_eq!(library.metadata().unwrap().modified().unwrap(), built);
}

#[test]
fn the_kernel_that_is_built_concurrently_with_the_host_code_is_the_one_that_runs() {
    let project = Project::new();
    assert_exit_status(
        0,
        project.build_command("bench src --op add --shape 8 --dtype f16").env("OGDSL_CACHE", project.get_path("cache")),
    );
    assert_eq!(list_entries(&project).len(), 2);
}

#[test]
fn what_another_user_could_have_written_is_not_run() {
    let project = Project::new();
    assert_exit_status(0, &mut build_bench_command(&project));
    for path in [project.get_path("cache"), list_entries(&project).remove(0)] {
        let original = path.metadata().unwrap();
        assert_eq!(original.permissions().mode() & 0o077, 0);
        fs::set_permissions(&path, Permissions::from_mode(0o777)).unwrap();
        assert_exit_status(1, &mut build_bench_command(&project))
            .assert_stderr_contains(&["another user", "OGDSL_CACHE"]);
        fs::set_permissions(&path, original.permissions()).unwrap();
        // Only root can give a file away.
        if chown(&path, Some(65534), None).is_ok() {
            assert_exit_status(1, &mut build_bench_command(&project)).assert_stderr_contains(&["another user"]);
            chown(&path, Some(0), None).unwrap();
        }
    }
}
