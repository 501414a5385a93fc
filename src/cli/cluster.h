#pragma once

#include "bigset/cluster.h"
#include "cli/commands.h"
#include "cli/request.h"

namespace bigset::cli {

/// What `request` asks of a cluster. Throws if the command does not run on one. It refers to all three arguments.
ClusterJob cluster_job(const Command& command, const Request& request, Console& console);

}  // namespace bigset::cli
