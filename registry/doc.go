// Package registry publishes plugins as signed OCI artifacts, called bundles, and installs them under a
// lock file and a policy. It works with any OCI registry, and with a folder in the OCI image layout.
//
// It also installs from a folder, from git and from a marketplace's entry, by making a bundle of the files.
//
// A reference is HOST/REPO[:TAG][@DIGEST], or oci-layout:DIR[:TAG][@DIGEST]. Credentials come from
// Docker's configuration. The package runs no plugin code: [Options] hands it the checks that do.
//
// # How an install runs
//
//  1. [Client.Install] has sources.go turn its argument into an origin, with internal/marketplace for an
//     entry, and asks the policy whether the repository may be contacted.
//  2. fetch.go unpacks the bundle in a scratch folder, from internal/cache or from an internal/oci store.
//     internal/archive checks the files, internal/artifact what the manifest says of them, and
//     internal/sign fetches the signatures. For a folder or a commit, pack.go makes the bundle from
//     what internal/upstream reads.
//  3. policy.go applies the rest of the policy, and [Options.Review] asks the user.
//  4. commit.go exchanges the plugin's folder and writes internal/lockfile. journal.go records that
//     change first, so that the next command can finish it or take it back after a kill.
//
// Update, rollback and sync differ only in how they choose the bundle.
//
// # Locks
//
// A commit takes the file lock installs/mutex and then, for a project's plugin, the lock of the trust
// store. Neither is held during a download or a question. Client.calling is taken last, and only to
// keep callbacks apart. The lock of a repository's copy in cache/git is held alone, while it is fetched and read.
package registry
