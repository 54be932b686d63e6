// Ownership of the responses of Slurm's client API, and iteration over its lists.
#pragma once

#include <cerrno>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "job_submit/slurm_api.hpp"

namespace snugjob::plugin {

template <typename Message>
using ResponsePtr = std::unique_ptr<Message, void (*)(Message*)>;

template <typename Message, typename Load>
ResponsePtr<Message> call_rpc(void (*free_message)(Message*), const Load& load) {
  Message* message = nullptr;
  if (load(&message) != SLURM_SUCCESS || message == nullptr) throw SchedulerError("slurmctld", slurm_strerror(errno));
  return {message, free_message};
}

// Returns the first item for which `predicate` holds, or null.
template <typename Item, typename List, typename Predicate>
const Item* find_item(List list, const Predicate& predicate) {
  if (list == nullptr) return nullptr;
  const std::unique_ptr<std::remove_pointer_t<decltype(slurm_list_iterator_create(list))>,
                        decltype(&slurm_list_iterator_destroy)>
      iterator(slurm_list_iterator_create(list), slurm_list_iterator_destroy);
  while (const auto* const item = static_cast<const Item*>(slurm_list_next(iterator.get()))) {
    if (predicate(*item)) return item;
  }
  return nullptr;
}

template <typename Item, typename List>
std::vector<const Item*> to_item_vector(List list) {
  std::vector<const Item*> items;
  find_item<Item>(list, [&](const Item& item) {
    items.push_back(&item);
    return false;
  });
  return items;
}

}  // namespace snugjob::plugin
