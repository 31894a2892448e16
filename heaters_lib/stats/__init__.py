"""Statistics over runs. The run is the unit: episodes of one run are not independent."""

from heaters_lib.stats.estimates import Interval as Interval
from heaters_lib.stats.estimates import difference as difference
from heaters_lib.stats.estimates import interval as interval
from heaters_lib.stats.estimates import plateau as plateau
from heaters_lib.stats.estimates import probability_of_improvement as probability_of_improvement
from heaters_lib.stats.estimates import share as share
from heaters_lib.stats.intervals import CONFIDENCE as CONFIDENCE
