package provider

import (
	"cmp"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
	"kcode.invalid/kcode.git/core/provider/internal/discover"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// defaultOutput is enough to write a large file, and within most models' limit.
const defaultOutput = 16_384

// description is a model as its user sees it, and as its requests need it.
type description struct {
	info   model.Info
	target wire.Target
}

// lesson is what earlier requests have shown of a model. It lasts as long as the directory.
type lesson struct {
	refused wire.Option
	// loadWindow is the window that Ollama was last given.
	loadWindow int
	// window is one that a refusal has named, or the largest that Ollama has memory for.
	window int
}

func (d *Directory) lesson(name string) lesson {
	stored, _ := d.lessons.Load(name)
	l, _ := stored.(lesson)
	return l
}

// describe lays what the server has said over the catalog, and the settings over both.
func (d *Directory) describe(s *service, id string) description {
	name := s.name + "/" + id
	set, learned, at := d.settings(name, id), d.lesson(name), s.endpoint(id)
	m, priced := s.model(id, set.SameAs)

	m.Window = cmp.Or(set.ContextWindow, m.Window)
	if learned.window > 0 {
		m.Window = min(cmp.Or(m.Window, learned.window), learned.window)
	}
	m.MaxOutput = cmp.Or(set.MaxOutputTokens, outputLimit(m))

	info := model.Info{Name: name, Window: m.Window, MaxOutput: m.MaxOutput, Prices: prices(m.Prices, set)}
	info.Priced = priced || set.InputPrice != nil || set.OutputPrice != nil
	if tier := m.LongPrompt; tier.Above > 0 && set.InputPrice == nil { // A price in the settings holds at any length.
		info.LongPrompt = model.Tier{Above: tier.Above, Prices: prices(tier.Prices, set)}
	}
	if set.EditTool == model.ApplyPatch || set.EditTool == "" && catalog.WritesPatches(cmp.Or(set.SameAs, id)) {
		info.EditTool = model.ApplyPatch
	}
	return description{info, wire.Target{API: at.api, Dialect: at.dialect, Name: name, ID: id, Model: m, Refused: learned.refused}}
}

// settings returns those for PROVIDER/MODEL, filled in from those for the model alone.
func (d *Directory) settings(name, id string) config.Model {
	own, general := d.cfg.Models[name], d.cfg.Models[id]
	return config.Model{
		SameAs:          cmp.Or(own.SameAs, general.SameAs),
		EditTool:        cmp.Or(own.EditTool, general.EditTool),
		ContextWindow:   cmp.Or(own.ContextWindow, general.ContextWindow),
		MaxOutputTokens: cmp.Or(own.MaxOutputTokens, general.MaxOutputTokens),
		InputPrice:      cmp.Or(own.InputPrice, general.InputPrice),
		OutputPrice:     cmp.Or(own.OutputPrice, general.OutputPrice),
		CacheReadPrice:  cmp.Or(own.CacheReadPrice, general.CacheReadPrice),
		CacheWritePrice: cmp.Or(own.CacheWritePrice, general.CacheWritePrice),
	}
}

// model returns what the catalog and the server know of a model, and whether that includes its prices.
func (s *service) model(id, sameAs string) (m catalog.Model, priced bool) {
	server := s.server()
	// On the user's own machine, a famous name may be that of a distilled or shrunken copy.
	if s.dialect != wire.Ollama && (server == nil || server.Kind == discover.Other) {
		m = catalog.Lookup(cmp.Or(sameAs, id))
	}
	listed := server.Find(id)
	if listed == nil {
		return m, m.Prices.Input > 0
	}
	m.Window, m.MaxOutput = cmp.Or(listed.Window, m.Window), cmp.Or(listed.MaxOutput, m.MaxOutput)
	if server.Kind == discover.Ollama && !listed.Thinks {
		m.Thinking = catalog.Never
	}
	// Other lists have prices too, but in units of their own.
	if listed.Prices != nil && s.dialect == wire.OpenRouter && m.Prices.Input == 0 {
		m.Prices = *listed.Prices
		return m, true
	}
	return m, m.Prices.Input > 0 || listed.Free
}

// outputLimit leaves most of a small window to the conversation.
func outputLimit(m catalog.Model) int {
	limit := cmp.Or(m.MaxOutput, defaultOutput)
	if m.Window > 0 && (m.MaxOutput == 0 || limit > m.Window*2/3) {
		limit = min(limit, m.Window/4)
	}
	return max(limit, 1)
}

func prices(known catalog.Prices, set config.Model) model.Prices {
	input := *cmp.Or(set.InputPrice, &known.Input)
	// A cached token whose price is unknown counts in full, so that a limit on cost errs on the safe side.
	read := min(cmp.Or(known.CacheRead, input), input)
	write := min(cmp.Or(known.CacheWrite, input), 2*input)
	return model.Prices{
		InputPrice:      input,
		OutputPrice:     *cmp.Or(set.OutputPrice, &known.Output),
		CacheReadPrice:  *cmp.Or(set.CacheReadPrice, &read),
		CacheWritePrice: *cmp.Or(set.CacheWritePrice, &write),
	}
}
