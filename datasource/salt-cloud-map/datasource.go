// Package saltcloudmap is the salt-cloud-map data source.
package saltcloudmap

import (
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/packer-plugin-sdk/hcl2helper"
	"github.com/hashicorp/packer-plugin-sdk/template/config"
	"github.com/zclconf/go-cty/cty"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/cloudmap"
)

// Datasource reads the nodes of a salt-cloud map.
type Datasource struct {
	config Config
}

// ConfigSpec describes the block's options.
func (d *Datasource) ConfigSpec() hcldec.ObjectSpec {
	return d.config.FlatMapstructure().HCL2Spec()
}

// OutputSpec describes the block's results.
func (d *Datasource) OutputSpec() hcldec.ObjectSpec {
	return new(DatasourceOutput).FlatMapstructure().HCL2Spec()
}

// Configure checks the options. It reads no file.
func (d *Datasource) Configure(raws ...any) error {
	d.config = Config{}
	if err := config.Decode(&d.config, &config.DecodeOpts{Interpolate: false}, raws...); err != nil {
		return err
	}
	return d.config.validate()
}

// Execute reads the map. The result has the same type whether or not there are nodes, because Packer keeps the results
// of all blocks of a data source in one collection.
func (d *Datasource) Execute() (cty.Value, error) {
	result, err := cloudmap.Load(cloudmap.Options{
		ConfigDir:      d.config.ConfigDir,
		MapFile:        d.config.MapFile,
		IncludeSecrets: d.config.IncludeSecrets,
	})
	if err != nil {
		return cty.NullVal(cty.EmptyObject), err
	}
	names := append([]string{}, result.Names...) // nil would become null, not an empty list
	return hcl2helper.HCL2ValueFromConfig(DatasourceOutput{Names: names, JSON: result.JSON}, d.OutputSpec()), nil
}
